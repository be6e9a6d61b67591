package dump

import (
	"context"
	"fmt"
	"io"
	"os"
)

// Source is the files of a dump, where "-" is Stdin.
type Source struct {
	Paths []string
	Stdin io.Reader
	// Progress, if not nil, hears the number of objects so far.
	Progress func(objects int)
	// Again allows a second Read, and calls for a Close. What comes from a pipe is then copied to a temporary file.
	Again bool

	copies map[int]*pipeCopy
}

func (s *Source) name(i int) string {
	if s.Paths[i] == "-" {
		return "standard input"
	}
	return s.Paths[i]
}

func (s *Source) open(i int) (text io.Reader, done func(), err error) {
	text, done = s.Stdin, func() {}
	if kept := s.copies[i]; kept != nil {
		if kept.err != nil {
			return nil, nil, fmt.Errorf("the policy's expressions need a second pass over %s, so save it to a file: %w", s.name(i), kept.err)
		}
		_, err = kept.file.Seek(0, io.SeekStart)
		return kept.file, done, err
	}
	if s.Paths[i] != "-" {
		file, err := os.Open(s.Paths[i])
		if err != nil {
			return nil, nil, err
		}
		text, done = file, func() { _ = file.Close() }
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return text, done, nil
		}
	}
	if !s.Again {
		return text, done, nil
	}
	if s.copies == nil {
		s.copies = map[int]*pipeCopy{}
	}
	s.copies[i] = newPipeCopy()
	return io.TeeReader(text, s.copies[i]), done, nil
}

// Close removes the copies.
func (s *Source) Close() {
	for _, kept := range s.copies {
		if kept.file != nil {
			_ = kept.file.Close()
			if kept.linked {
				_ = os.Remove(kept.file.Name())
			}
		}
	}
}

// cancelable fails once its context has ended.
type cancelable struct {
	ctx  context.Context
	text io.Reader
}

func (c cancelable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.text.Read(p)
}

// pipeCopy keeps its failure to itself, since most dumps are read only once.
type pipeCopy struct {
	file *os.File
	err  error
	// linked is set where an open file cannot lose its name.
	linked bool
}

func newPipeCopy() *pipeCopy {
	file, err := os.CreateTemp("", "reseat-dump-")
	// Without a name it cannot outlast the process.
	return &pipeCopy{file, err, err == nil && os.Remove(file.Name()) != nil}
}

func (c *pipeCopy) Write(p []byte) (int, error) {
	if c.err == nil {
		_, c.err = c.file.Write(p)
	}
	return len(p), nil
}
