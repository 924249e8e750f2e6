package words

import (
	"fmt"
	"time"
)

// Roughly gives an estimate in whole minutes, so that it claims no more than it knows.
func Roughly(d time.Duration) string {
	switch minutes := int(d.Round(time.Minute).Minutes()); {
	case d < time.Minute:
		return "<1m"
	case minutes < 60:
		return fmt.Sprintf("~%dm", minutes)
	default:
		return fmt.Sprintf("~%dh%02dm", minutes/60, minutes%60)
	}
}
