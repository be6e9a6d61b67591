package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link    = regexp.MustCompile(`\]\(([^):]*?)(#[^)]*)?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
	dropped = regexp.MustCompile(`[^\w -]`)
)

func anchors(page []byte) (all []string) {
	for _, match := range heading.FindAllSubmatch(page, -1) {
		all = append(all, "#"+strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(string(match[1])), ""), " ", "-"))
	}
	return all
}

func TestLinksLeadSomewhere(t *testing.T) {
	var pages []string
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "test/*/*.md"} {
		found, _ := filepath.Glob("../../" + pattern)
		pages = append(pages, found...)
	}
	unlinked := slices.DeleteFunc(slices.Clone(pages), func(page string) bool { return !strings.Contains(page, "/docs/") })
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(fence.ReplaceAllString(string(text), ""), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if page == "../../README.md" {
				unlinked = slices.DeleteFunc(unlinked, func(other string) bool { return other == target })
			}
			contents, _ := os.ReadFile(target) // a folder has no anchors
			if _, err := os.Stat(target); err != nil || (match[2] != "" && !slices.Contains(anchors(contents), match[2])) {
				t.Errorf("%s links to %s%s, which does not exist", page, match[1], match[2])
			}
		}
	}
	if len(unlinked) > 0 {
		t.Errorf("the README does not link to %v", unlinked)
	}
}
