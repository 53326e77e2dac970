package perf

import "github.com/schedbench/schedbench/perf/request"

// Options say what to measure. The zero value runs the default suite into a new
// folder under results/. [request.Request] explains each field.
type Options = request.Request

// Guest is a wasm module as an arm.
type Guest = request.Guest

// GuestArg sets one of the wasm plugin's arguments.
type GuestArg = request.GuestArg

// optionsName is how errors name [Options] to a program.
const optionsName = "Options"
