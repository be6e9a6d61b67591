package app

import "strconv"

// exitError ends the program with a code, once a command has printed its own answer.
type exitError struct{ code int }

func (e exitError) Error() string { return "exit status " + strconv.Itoa(e.code) }
