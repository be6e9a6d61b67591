// Package ui is the page that draws a plan: as one file, or from a server on loopback that only reads.
package ui

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/reseat/reseat/internal/report"
)

//go:embed page
var files embed.FS

// scripts are joined in this order, so that the page needs no build step and a saved one no second file.
var scripts = []string{"dom.js", "address.js", "treemap.js", "map.js", "routes.js", "lists.js", "summary.js", "panel.js", "source.js", "main.js"}

// read undoes the line ends of a Windows checkout, as a browser does before it checks a hash.
func read(names ...string) string {
	var joined strings.Builder
	for _, name := range names {
		text, err := files.ReadFile("page/" + name)
		if err != nil {
			panic(err) // it is embedded
		}
		joined.Write(bytes.ReplaceAll(text, []byte("\r"), nil))
	}
	return joined.String()
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// saved is what a file carries in place of a server.
type saved struct {
	Picture      *report.Picture   `json:"picture"`
	Explanations map[string]string `json:"explanations"`
}

// document returns the page and its content security policy. With no contents, the page asks its server.
// It does without html/template, which would keep the linker from dropping any exported method.
func document(contents *saved) (html, policy string, err error) {
	data, err := json.Marshal(contents) // it escapes <, so no text can end the script element
	style, script, connect := read("style.css"), read(scripts...), "'none'"
	if contents == nil {
		connect = "'self'"
	}
	policy = fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; connect-src %s; img-src data:; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", hash(script), hash(style), connect)
	return strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script, "{{saved}}", string(data)).Replace(read("index.html")), policy, err
}

// File is the page with its answers in it.
type File struct {
	*report.Plan
	html string
}

// NewFile asks the analysis for all that the page can show.
func NewFile(ctx context.Context, a *report.Analysis, groupBy string) (*File, error) {
	picture, err := a.Picture(ctx, groupBy)
	if err != nil {
		return nil, err
	}
	explanations, err := a.Descriptions(ctx, picture)
	if err != nil {
		return nil, err
	}
	html, _, err := document(&saved{picture, explanations})
	return &File{picture.Plan, html}, err
}

// WriteText writes the HTML.
func (f *File) WriteText(out io.Writer, _ report.Style) error {
	_, err := io.WriteString(out, f.html)
	return err
}
