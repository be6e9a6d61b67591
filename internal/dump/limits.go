package dump

import (
	"fmt"
	"io"
)

// The limits of a dump. Kubernetes stores no object above 1.5 MiB, and 5,000 nodes with 150,000 pods come to several GB.
const (
	maxFileSize = 32 << 30
	// maxItems counts documents and items in one file, of whichever kind.
	maxItems      = 10_000_000
	maxObjectSize = 16 << 20
	// maxValues bounds memory where size does not: "{}," decodes to a container of 400 bytes.
	maxValues    = 500_000
	maxListDepth = 4
	// maxUntyped is how much of a list may wait for the list's kind.
	maxUntyped = 256 << 20
)

var (
	errFileSize   = fmt.Errorf("the file is larger than %d GiB, the limit for a dump", maxFileSize>>30)
	errItems      = fmt.Errorf("the file has more than %d objects, the limit for a dump", maxItems)
	errObjectSize = fmt.Errorf("it is larger than %d MiB, the limit for one object", maxObjectSize>>20)
	errValues     = fmt.Errorf("it has more than %d values, the limit for one object", maxValues)
	errListDepth  = fmt.Errorf("the Lists are nested more than %d deep", maxListDepth)
	errUntyped    = fmt.Errorf("more than %d MiB of items have no kind; put the list's kind before its items", maxUntyped>>20)
)

// boundedReader fails with tooLong once it has passed on limit bytes and the text goes on. Its user may raise limit.
type boundedReader struct {
	text        io.Reader
	read, limit int64
	tooLong     error
}

// Read fills p if it can, since json.Decoder scans a run of spaces anew after each read.
func (b *boundedReader) Read(p []byte) (n int, err error) {
	if b.read > b.limit {
		return 0, b.tooLong
	}
	p = p[:min(int64(len(p)), b.limit+1-b.read)]
	for n < len(p) && err == nil {
		var more int
		more, err = b.text.Read(p[n:])
		n += more
	}
	b.read += int64(n)
	return n, err
}

// shorten keeps a library's error from quoting megabytes of the dump.
func shorten(err error) error {
	const most = 300
	if text := err.Error(); len(text) > most {
		return fmt.Errorf("%.*s [cut]", most, text)
	}
	return err
}
