package policysource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// readLimit is one byte more than a policy may have, so that its reader can refuse it.
	readLimit = 1<<20 + 1
	// writesSettle is how long the file must be left alone before it is read.
	writesSettle = 200 * time.Millisecond
)

// FollowFile sends the file's first state, whatever it is, and then each change, until ctx ends.
// If changes cannot be followed, the text is followed by an error that says so.
func FollowFile(ctx context.Context, path string, out chan<- PolicyText) {
	changes := NewChanges(out)
	if err := follow(ctx, path, changes); err != nil {
		changes.Offer(ctx, readFile(path))
		if changes.last.Err == nil {
			changes.Offer(ctx, PolicyText{Err: fmt.Errorf("changes to %s will go unseen until a restart: %w", path, err)})
		}
	}
	<-ctx.Done()
}

func follow(ctx context.Context, path string, changes *Changes) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		changes.Offer(ctx, readFile(path)) // a pipe can be read only once
		return nil
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	for ctx.Err() == nil {
		// Watch first, so that no change falls between the read and the watch.
		names, err := watchFolders(watcher, path)
		if err != nil {
			return err
		}
		changes.Offer(ctx, readFile(path))
		awaitChange(ctx, watcher, names)
	}
	return nil
}

// watchFolders watches the folders of the file and of what it links to, and returns the file's name in each.
// A watch on the file itself would not survive a rename or the kubelet's swap of links.
func watchFolders(watcher *fsnotify.Watcher, path string) ([]string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	targets := []string{path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		targets = append(targets, target)
	} else if target, err := os.Readlink(path); err == nil { // a link whose target may come back
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		targets = append(targets, target)
	}
	for _, folder := range watcher.WatchList() {
		_ = watcher.Remove(folder) // it may be gone
	}
	for _, target := range targets {
		// While the folder is missing, its nearest ancestor will tell when it is back.
		folder := filepath.Dir(target)
		err := watcher.Add(folder)
		for errors.Is(err, fs.ErrNotExist) && folder != filepath.Dir(folder) {
			folder = filepath.Dir(folder)
			err = watcher.Add(folder)
		}
		if err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// awaitChange returns once something has happened and the file has settled. Busy neighbours cannot put that off.
func awaitChange(ctx context.Context, watcher *fsnotify.Watcher, names []string) {
	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-settled:
			return
		case <-watcher.Errors: // events were lost
			settled = time.After(writesSettle)
		case event := <-watcher.Events:
			own := slices.ContainsFunc(names, func(name string) bool { return filepath.Base(name) == filepath.Base(event.Name) })
			if own || (settled == nil && event.Op != fsnotify.Write) {
				settled = time.After(writesSettle)
			}
		}
	}
}

func readFile(path string) PolicyText {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return PolicyText{Missing: true}
	}
	if err != nil {
		return PolicyText{Err: err}
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, readLimit))
	if err != nil {
		return PolicyText{Err: err}
	}
	return PolicyText{Text: text}
}
