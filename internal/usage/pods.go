package usage

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"k8s.io/metrics/pkg/client/clientset/versioned/scheme"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/protolist"
)

// readPods reads one page item by item, since metrics-server ignores the limit and sends every pod. The pods of all
// nodes are needed: LowNodeUtilization vetoes any strategy's move that would overload a node, by the pod's own sample.
func readPods(ctx context.Context, client rest.Interface, options metav1.ListOptions, into *cluster.Usage) (next string, err error) {
	body, err := client.Get().Resource("pods").VersionedParams(&options, scheme.ParameterCodec).Stream(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = body.Close() }()
	add := func(pod *metricsv1beta1.PodMetrics) {
		if !staleSample(pod.Timestamp.Time) {
			AddPodMetrics(into, pod)
		}
	}
	in, read := bufio.NewReaderSize(body, 64<<10), readJSONList
	if protolist.Starts(in) {
		read = readProtobufList
	}
	position, err := read(in, add)
	if err != nil {
		return "", fmt.Errorf("reading the metrics of pods: %w", err)
	}
	return position.Continue, nil
}

func readProtobufList(in *bufio.Reader, each func(*metricsv1beta1.PodMetrics)) (metav1.ListMeta, error) {
	return protolist.Read(in, func(message []byte) error {
		var pod metricsv1beta1.PodMetrics
		err := pod.Unmarshal(message)
		if err == nil {
			each(&pod)
		}
		return err
	})
}

func readJSONList(in *bufio.Reader, each func(*metricsv1beta1.PodMetrics)) (position metav1.ListMeta, err error) {
	decoder := json.NewDecoder(in)
	readItem := func() error {
		var pod metricsv1beta1.PodMetrics
		err := decoder.Decode(&pod)
		if err == nil {
			each(&pod)
		}
		return err
	}
	err = readMembers(decoder, '{', func() error {
		switch key, err := decoder.Token(); {
		case err != nil:
			return err
		case key == "items":
			return readMembers(decoder, '[', readItem)
		case key == "metadata":
			return decoder.Decode(&position)
		}
		return decoder.Decode(new(json.RawMessage))
	})
	return position, err
}

// readMembers calls readOne for each member of an object or array. A null array has none.
func readMembers(decoder *json.Decoder, opening json.Delim, readOne func() error) error {
	token, err := decoder.Token()
	if err == nil && token == nil && opening == '[' {
		return nil
	}
	if err == nil && token != opening {
		return fmt.Errorf("found %v in place of %v", token, opening)
	}
	for err == nil && decoder.More() {
		err = readOne()
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if err == io.EOF { //nolint:errorlint // the decoder does not wrap it
		return io.ErrUnexpectedEOF
	}
	return err
}
