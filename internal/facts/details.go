package facts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/packages"
	"nodelift/internal/version"
)

// Details are the facts that depend on a host's first answers, or on a connection that is up already.
type Details struct {
	// Err is why there are none.
	Err          error
	Clock        *Clock
	Certificates []Certificates
}

// Clock is how far a host's clock is ahead of this machine's, give or take Margin.
type Clock struct{ Lead, Margin time.Duration }

// AskDetails reads the clock and the certificates in the given files.
func AskDetails(ctx context.Context, h host.Host, files []CertificateFile) *Details {
	d := &Details{}
	asked := map[string]bool{}
	for first := true; first || len(files) > 0; first = false {
		probes := certificateProbes(files)
		probes["clock"] = "date +%s.%N"
		sent := time.Now()
		answers, err := h.Ask(ctx, probes)
		if err != nil {
			return &Details{Err: err}
		}
		if seconds, err := strconv.ParseFloat(answers.Line("clock"), 64); err == nil {
			margin := time.Since(sent) / 2
			d.Clock = &Clock{Lead: time.UnixMilli(int64(seconds * 1000)).Sub(sent.Add(margin)), Margin: margin}
		}
		var next []CertificateFile
		for _, file := range files {
			if !asked[file.Path] {
				found, referred := parseCertificates(file, answers[file.Path])
				d.Certificates, next, asked[file.Path] = append(d.Certificates, found), append(next, referred...), true
			}
		}
		for i := range d.Certificates { // a file that a kubeconfig needs is not optional
			d.Certificates[i].Optional = d.Certificates[i].Optional && !slices.Contains(next, CertificateFile{Path: d.Certificates[i].Path})
		}
		files = slices.DeleteFunc(next, func(file CertificateFile) bool { return asked[file.Path] })
	}
	return d
}

// AskOffers asks the host's repositories for each release in turn, up to the first that they lack.
// If only some of them answer, it returns their offers and an error.
func AskOffers(ctx context.Context, h host.Host, manager packages.Manager, names []string, releases []version.Version) (packages.Offers, error) {
	offers := packages.Offers{}
	var failure error
	for _, release := range releases {
		result, err := h.Run(ctx, manager.Offered(names, release))
		if err != nil {
			return nil, fmt.Errorf("listing the packages on offer: %w", err)
		}
		if result.ExitCode != 0 {
			failure = &host.ExitError{Code: result.ExitCode, Output: packages.MaskCredentials(host.LastLines(string(result.Stderr), 10))}
		}
		for name, builds := range manager.ParseOffered(string(result.Stdout)) {
			offers[name] = append(offers[name], builds...)
		}
		if _, found := offers.Pick(names[0], release); !found {
			break
		}
	}
	return offers, failure
}

// Image is the search for one image.
type Image struct {
	Name  string
	Found bool
	// Absent is true when the registry says that it has none. Otherwise one that was not found may still be there.
	Absent bool
	Reply  string
}

// AskImages looks for each image on the host, and then in its registry.
func AskImages(ctx context.Context, h host.Host, layout Layout, names []string) []Image {
	probes := host.Probes{}
	for _, name := range names {
		probes[name] = layout.ImageProbe(name)
	}
	answers, err := h.Ask(ctx, probes)
	images := make([]Image, len(names))
	for i, name := range names {
		reply := host.LastLines(answers[name].Text, 2)
		if err != nil {
			reply = err.Error()
		}
		absent := strings.Contains(reply, "manifest unknown") || strings.Contains(reply, "error: 404")
		images[i] = Image{Name: name, Found: answers[name].OK, Absent: absent, Reply: reply}
	}
	return images
}

// Server is what one control-plane host's own API server says.
type Server struct {
	// Err is why it does not count as healthy.
	Err     error
	Version version.Version
	// Deprecated is read only from a healthy server that counts them.
	Deprecated    []kube.DeprecatedAPI
	DeprecatedErr error
}

// AskServer asks the API server at an address on the host.
func AskServer(ctx context.Context, cluster *kube.Client, h host.Host, address string) *Server {
	client, err := cluster.OnHost(h.Dial, address)
	if err != nil {
		return &Server{Err: err}
	}
	defer client.Close()
	s := &Server{DeprecatedErr: errors.New("it is not healthy")}
	if s.Version, s.Err = client.Health(ctx); s.Err == nil && !s.Version.Before(kube.CountsDeprecatedFrom) {
		s.Deprecated, s.DeprecatedErr = client.DeprecatedRequests(ctx)
	}
	return s
}
