package policy

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// nearest returns the name that the word was probably meant to be, or nothing.
func nearest[T ~string](word string, names []T) T {
	if name := misspelt(word, names); name != "" {
		return name
	}
	// A part of exactly one name, such as NodeTaints, is a shortened form of it.
	const shortestPart = 5
	var found T
	for _, name := range names {
		if len(word) >= shortestPart && strings.Contains(strings.ToLower(string(name)), strings.ToLower(word)) {
			if found != "" {
				return ""
			}
			found = name
		}
	}
	return found
}

// misspelt returns the closest name that is a few slips of the keyboard away from the word, or nothing.
func misspelt[T ~string](word string, names []T) T {
	var best T
	least := len(word)
	word = strings.ToLower(word)
	for _, name := range names {
		lower := strings.ToLower(string(name))
		slips := max(1, len(lower)/4)
		if len(word) > len(lower)+slips || len(word) < len(lower)-slips {
			continue
		}
		distance := levenshtein.ComputeDistance(word, lower)
		if distance == 2 && sameLetters(word, lower) {
			distance = 1 // two letters swapped
		}
		if distance <= slips && distance < least {
			best, least = name, distance
		}
	}
	return best
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
