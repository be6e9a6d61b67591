// Command bench measures Reseat's reaction time, CPU and memory on a real API server that holds a large healthy
// cluster, beside a bare client and, optionally, another descheduler. It reads /proc, so it needs Linux.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reseat/reseat/test/cluster"
)

// measurements are the names that --only takes. One start is always measured.
var measurements = []string{"start", "idle", "noise", "latency", "busy", "memory"}

type options struct {
	reseat, peer, manifest, watchList   string
	layout                              shape
	features                            string
	nodes, samples, peerSamples, starts int
	cpuWindow                           time.Duration
	only                                []string
	hold                                bool
}

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if len(os.Args) > 1 && os.Args[1] == floorCommand {
		err = runFloor(ctx)
	} else {
		err = run(ctx)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func parseFlags() (o options, err error) {
	flag.StringVar(&o.reseat, "reseat", "", "`path` of the binary to measure")
	flag.StringVar(&o.peer, "peer", "", "`path` of a kubernetes-sigs/descheduler binary to measure too")
	flag.StringVar(&o.manifest, "manifest", "deploy/base/deployment.yaml", "`path` of the Deployment whose GOMEMLIMIT Reseat gets")
	flag.StringVar(&o.watchList, "watch-list", "", "true or false sets the API server's WatchList gate; streaming lists also need etcd 3.4.31, 3.5.13 or later")
	flag.StringVar((*string)(&o.layout), "shape", string(tens), "tens has apps of ten replicas; singles has mostly lone replicas, each with a template of its own")
	flag.StringVar(&o.features, "features", "none", "all gives Reseat surge, steering, history and ten CEL rules")
	flag.IntVar(&o.nodes, "nodes", 1000, "nodes, each with 30 pods")
	flag.IntVar(&o.samples, "samples", 200, "taints for Reseat and for the floor; a tenth as many for whole nodes and for each kind of pass")
	flag.IntVar(&o.peerSamples, "peer-samples", 10, "taints for the peer")
	flag.IntVar(&o.starts, "starts", 5, "starts of each contender")
	flag.DurationVar(&o.cpuWindow, "cpu-window", 30*time.Second, "how long each CPU figure is taken; 2m includes one of Go's periodic collections")
	flag.BoolVar(&o.hold, "hold", false, "keep the cluster, and measure Reseat again for each line on stdin; a line may list measurements, and peer")
	only := flag.String("only", strings.Join(measurements, ","), "the measurements to take")
	flag.Parse()
	switch {
	case o.reseat == "" || flag.NArg() > 0:
		return o, errors.New("usage: bench --reseat PATH [--peer PATH] [--nodes N]; see --help")
	case o.layout != tens && o.layout != singles:
		return o, errors.New("--shape must be tens or singles")
	case o.features != "none" && o.features != "all":
		return o, errors.New("--features must be none or all")
	case o.features == "all" && o.layout == singles:
		return o, errors.New("--features=all needs --shape=tens: a lone replica would surge, and no controller runs to replace it")
	case o.nodes < 2*standInDistance || o.nodes%o.layout.nodeStep() != 0:
		return o, fmt.Errorf("--nodes must be a multiple of %d, and at least %d", o.layout.nodeStep(), 2*standInDistance)
	case o.samples < 10 || o.peerSamples < 1 || o.cpuWindow < time.Second:
		return o, errors.New("--samples must be at least 10, --peer-samples 1 and --cpu-window 1s")
	case !slices.Contains([]string{"", "true", "false"}, o.watchList):
		return o, errors.New("--watch-list must be true or false")
	}
	for _, path := range []*string{&o.reseat, &o.peer, &o.manifest} {
		if _, err := os.Stat(*path); *path != "" && err != nil {
			return o, err
		}
	}
	o.only = words(*only)
	return o, checkNames(o.only)
}

func words(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func checkNames(names []string) error {
	for _, name := range names {
		if !slices.Contains(measurements, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(measurements, ", "))
		}
	}
	return nil
}

func run(ctx context.Context) (err error) {
	o, err := parseFlags()
	if err != nil {
		return err
	}
	settings := cluster.Options{NoScheduler: true, NoControllerManager: true, NoKubelets: true, EtcdQuotaBytes: 8 << 30}
	if o.watchList != "" {
		settings.APIServerFlags = []string{"--feature-gates=WatchList=" + o.watchList}
	}
	c, err := cluster.Start(ctx, settings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	f, err := load(ctx, c, o.nodes, o.layout)
	if err != nil {
		return err
	}
	f.steering = o.features == "all"
	b := &bench{options: o, fleet: f}
	err = b.round(ctx, o.only, o.peer != "")
	if !o.hold {
		return err
	}
	if err != nil {
		log.Print(err)
	}
	b.serve(ctx)
	return nil
}

// serve takes one round for each line on stdin. A failed round does not cost the loaded cluster.
func (b *bench) serve(ctx context.Context) {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			lines <- input.Text()
		}
	}()
	for {
		log.Printf("holding, with the kubeconfig %s: send a line to measure again, or end stdin to stop", b.Kubeconfig)
		select {
		case <-ctx.Done():
			return
		case line, open := <-lines:
			if !open {
				return
			}
			only := slices.DeleteFunc(words(line), func(word string) bool { return word == "peer" })
			withPeer := len(only) < len(words(line)) && b.peer != ""
			if len(only) == 0 {
				only = b.only
			}
			err := checkNames(only)
			if err == nil {
				err = b.round(ctx, only, withPeer)
			}
			if err != nil {
				log.Print(err)
			}
		}
	}
}
