// Package deploy gives the commands the two files of the chart that say what its values mean.
package deploy

import _ "embed"

// ChartPolicy is the policy that the chart installs for values with no strategies of their own.
//
//go:embed chart/policy.yaml
var ChartPolicy []byte

// ChartSchema is the JSON Schema of the chart's values.
//
//go:embed chart/values.schema.json
var ChartSchema []byte
