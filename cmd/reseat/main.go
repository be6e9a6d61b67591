// Command reseat is an event-driven Kubernetes descheduler.
package main

import "github.com/reseat/reseat/app"

// version is set by the Makefile.
var version string

func main() { app.Main(app.Options{Version: version}) }
