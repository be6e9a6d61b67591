package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reseat/reseat/deploy"
	"github.com/reseat/reseat/internal/policy"
)

func newValidateCommand() *cobra.Command {
	var strict bool
	var output, chart string
	cmd := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check policies and Helm values, without a cluster",
		Long: `Check policies, without a cluster, and report every problem with its line.

A FILE is a policy, or manifests with a ConfigMap that holds one; - is standard input.
It may also hold Helm values for Reseat's chart or for upstream's: on their own, under a parent
chart's key, in a Flux HelmRelease or in an Argo CD Application.
The exit code is 0 if all are valid, 1 if one is not, and 2 if one cannot be read.`,
		Example: `  # Check a policy before applying it
  reseat validate policy.yaml

  # Fail a CI job on warnings too
  reseat validate --strict policies/*.yaml

  # See what would change if values for upstream's chart were given to Reseat's
  reseat validate values.yaml helmrelease.yaml

  # Check the policy that a chart renders
  helm template reseat deploy/chart -f values.yaml | reseat validate -

  # Check the policy that upstream's descheduler runs today, for a script
  kubectl -n kube-system get configmap descheduler -o yaml | reseat validate -o json -`,
		Args: func(_ *cobra.Command, files []string) error {
			if len(files) == 0 {
				return errors.New("name at least one policy file, or - for standard input")
			}
			if i := slices.Index(files, "-"); i >= 0 && slices.Contains(files[i+1:], "-") {
				return errors.New("standard input can be read only once")
			}
			return nil
		},
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, files []string) error {
			write, ok := map[string]func(io.Writer, []validation) error{"text": writeValidationsText, "json": writeValidationsJSON}[output]
			if !ok {
				return fmt.Errorf("--output must be text or json, not %q", output)
			}
			checker := policy.Checker{ChartPolicy: deploy.ChartPolicy, ChartSchema: deploy.ChartSchema, Chart: policy.Chart(chart)}
			if !slices.Contains([]policy.Chart{"", policy.UpstreamChart, policy.ReseatChart}, checker.Chart) {
				return fmt.Errorf("--chart must be %s or %s, not %q", policy.UpstreamChart, policy.ReseatChart, chart)
			}
			results, unread := validateFiles(checker, files, cmd.InOrStdin(), strict)
			if err := errors.Join(write(cmd.OutOrStdout(), results), unread); err != nil {
				return err
			}
			if slices.ContainsFunc(results, func(v validation) bool { return !v.Valid }) {
				return exitError{code: 1}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "Fail on warnings too")
	cmd.Flags().StringVar(&chart, "chart", "", "The chart that Helm values were written for: upstream or reseat (default: tell from each file)")
	cmd.Flags().StringVarP(&output, "output", "o", "text", "Output format: text or json")
	return cmd
}

// validation is the answer for one file.
type validation struct {
	File string `json:"file"`
	// Valid is false for a file with warnings under --strict.
	Valid      bool                `json:"valid"`
	Strategies []validatedStrategy `json:"strategies"`
	Problems   policy.Problems     `json:"problems"`
	// Chart is set for Helm values, and PolicyElsewhere if they leave the strategies to another file or object.
	Chart           policy.Chart `json:"chart,omitempty"`
	PolicyElsewhere bool         `json:"policyElsewhere,omitempty"`
}

type validatedStrategy struct {
	Profile string      `json:"profile"`
	Name    string      `json:"strategy"`
	Mode    policy.Mode `json:"mode"`
}

// validateFiles carries on past a file that cannot be read, so that one run reports on all.
func validateFiles(checker policy.Checker, files []string, stdin io.Reader, strict bool) ([]validation, error) {
	results := []validation{}
	var unread []error
	for _, file := range files {
		text, err := readForValidation(file, stdin)
		if err != nil {
			unread = append(unread, errors.New(policy.Printable(err.Error())))
			continue
		}
		if file == "-" {
			file = "<stdin>"
		}
		results = append(results, newValidation(file, checker.Check(text), strict))
	}
	return results, errors.Join(unread...)
}

// readForValidation stops one byte past the limit, which is enough for Load to refuse the file.
func readForValidation(file string, in io.Reader) ([]byte, error) {
	if file != "-" {
		f, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		in = f
	}
	return io.ReadAll(io.LimitReader(in, policy.MaxSize+1))
}

func newValidation(file string, checked policy.Checked, strict bool) validation {
	result := validation{
		File:            policy.Printable(file),
		Valid:           len(checked.Problems.Errors()) == 0 && (!strict || len(checked.Problems) == 0),
		Strategies:      []validatedStrategy{},
		Problems:        append(policy.Problems{}, checked.Problems...),
		Chart:           checked.Chart,
		PolicyElsewhere: checked.PolicyElsewhere,
	}
	for _, s := range checked.Strategies {
		result.Strategies = append(result.Strategies, validatedStrategy{policy.Printable(s.ID.Profile), s.ID.Name, s.Mode})
	}
	return result
}

func writeValidationsJSON(out io.Writer, results []validation) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(results)
}

func writeValidationsText(out io.Writer, results []validation) error {
	var text strings.Builder
	for _, result := range results {
		for _, problem := range result.Problems {
			place := result.File
			if problem.Line > 0 {
				place += fmt.Sprintf(":%d", problem.Line)
			}
			fmt.Fprintf(&text, "%s: %s\n", place, problem.Summary())
		}
		fmt.Fprintf(&text, "%s: %s\n", result.File, result.summary())
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (v validation) summary() string {
	switch {
	case len(v.Problems.Errors()) > 0 && v.Chart != "":
		return "not valid with Reseat's chart"
	case len(v.Problems.Errors()) > 0:
		return "not valid"
	case !v.Valid:
		return "not valid, as --strict allows no warnings"
	case len(v.Strategies) == 0 && v.PolicyElsewhere:
		return "valid as far as it goes; its strategies are set elsewhere"
	}
	enables := "valid; enables "
	if v.Chart != "" {
		enables = "valid; with Reseat's chart, enables "
	}
	if len(v.Strategies) == 0 {
		return enables + "nothing"
	}
	names := make([]string, len(v.Strategies))
	for i, s := range v.Strategies {
		names[i] = s.Name
		if s.Mode != policy.Enforce {
			names[i] += " (" + string(s.Mode) + ")"
		}
	}
	return enables + strings.Join(names, ", ")
}
