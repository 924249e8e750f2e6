package e2e

import (
	"flag"
	"fmt"
	"html"
	"os"
	"os/exec"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

var screenshot = flag.Bool("screenshot", false, "rewrite docs/screenshot.svg")

// TestScreenshot makes the README's picture: go test ./internal/e2e -run Screenshot -screenshot
func TestScreenshot(t *testing.T) {
	if !*screenshot {
		t.Skip("only with -screenshot")
	}
	term := onTerminal(t, exec.Command(binary, "demo"))
	term.resize(104, 30)
	term.acceptPlan()
	term.stepUntil("cordon")
	term.confirm("n", "Run the remaining steps on infra1")
	term.shows("on node01")
	term.stepUntil("swap-off")
	term.shows("+#/var/swapfile", "yes, cordoned", " left")
	if err := os.WriteFile("../../docs/screenshot.svg", []byte(term.svg()), 0o644); err != nil {
		t.Fatal(err)
	}
	term.typeKeys("\x03")
	term.shows("[End]")
	term.typeKeys("q")
	term.exits(130)
}

// svg draws the screen. Each character has its own position, so that the columns line up in any font.
func (term *terminal) svg() string {
	const cellWidth, cellHeight, padding, paper, ink = 9, 19, 12, "#16191f", "#d8dee9"
	palette := map[any]string{nil: ink, ansi.Red: "#f47067", ansi.Green: "#6bc46d", ansi.Yellow: "#daaa3f", ansi.Magenta: "#c792ea", ansi.Black: paper}
	term.mu.Lock()
	defer term.mu.Unlock()
	columns, rows := term.emulator.Width(), term.emulator.Height()

	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-size="15" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">`+"\n",
		columns*cellWidth+2*padding, rows*cellHeight+2*padding)
	fmt.Fprintf(&svg, `<rect width="100%%" height="100%%" rx="8" fill="%s"/>`+"\n", paper)
	for y := range rows {
		for x := 0; x < columns; {
			style, from := term.emulator.CellAt(x, y).Style, x
			var text string
			var places []string
			for ; x < columns && term.emulator.CellAt(x, y).Style.Equal(&style); x++ {
				if content := strings.TrimSpace(term.emulator.CellAt(x, y).Content); content != "" {
					text, places = text+content, append(places, fmt.Sprint(padding+x*cellWidth))
				}
			}
			top, fill, behind, attributes := padding+y*cellHeight, palette[style.Fg], paper, ""
			if style.Bg != nil {
				behind = palette[style.Bg]
			}
			if style.Attrs&uv.AttrReverse != 0 {
				fill, behind = behind, fill
			}
			if behind != paper {
				fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", padding+from*cellWidth, top, (x-from)*cellWidth, cellHeight, behind)
			}
			if style.Attrs&uv.AttrBold != 0 {
				attributes += ` font-weight="bold"`
			}
			if style.Attrs&uv.AttrFaint != 0 {
				attributes += ` opacity=".55"`
			}
			if text != "" {
				fmt.Fprintf(&svg, `<text x="%s" y="%d" fill="%s"%s>%s</text>`+"\n", strings.Join(places, " "), top+cellHeight*3/4, fill, attributes, html.EscapeString(text))
			}
		}
	}
	return svg.String() + "</svg>\n"
}
