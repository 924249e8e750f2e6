package wait

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"nodelift/internal/event"
)

type silent struct{ Reporter }

func (silent) Waiting(event.Wait, string) {}

func TestATimeoutGivesTheLastWholeAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		probes := 0
		err := Until(t.Context(), silent{}, Condition{For: "the pods", Timeout: time.Minute, Probe: func(ctx context.Context) (string, error) {
			if probes++; probes == 1 {
				return "a budget holds one", nil
			}
			<-ctx.Done()
			return ctx.Err().Error(), nil
		}})
		if timeout, ok := errors.AsType[*TimeoutError](err); !ok || timeout.Missing != "a budget holds one" {
			t.Errorf("got %v", err)
		}
	})
}
