package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"nodelift/internal/event"
	"nodelift/internal/journal"
	"nodelift/internal/plain"
	"nodelift/internal/report"
	"nodelift/internal/session"
	"nodelift/tui"
)

func newStatusCommand(f *flags) *cobra.Command {
	cmd := f.journalCommand(&cobra.Command{
		Use:     "status [RUN]",
		Short:   "Show where the latest run stands, or stood when it ended",
		Example: "  nodelift status\n  nodelift status 20270102-141500-k3xw -o json",
	}, func(_ context.Context, _ *journal.Reader, log *event.Log) error {
		if status := plain.StatusOf(log.Since(0), time.Now()); f.output == jsonOutput {
			status.WriteJSON(os.Stdout)
		} else {
			status.WriteText(os.Stdout)
		}
		return nil
	})
	f.addOutput(cmd)
	return cmd
}

func newReportCommand(f *flags) *cobra.Command {
	var page string
	cmd := f.journalCommand(&cobra.Command{
		Use:     "report [RUN]",
		Short:   "Write the latest run's record for a change ticket, as Markdown or HTML",
		Example: "  nodelift report > upgrade.md\n  nodelift report 20270102-141500-k3xw --html upgrade.html",
	}, func(_ context.Context, _ *journal.Reader, log *event.Log) error {
		record := report.Of(log.Since(0))
		out, write := os.Stdout, record.WriteMarkdown
		if page != "" {
			file, err := os.Create(page)
			if err != nil {
				return fmt.Errorf("--html: %w", err)
			}
			out, write = file, record.WriteHTML
		}
		buffer := bufio.NewWriter(out)
		return cmp.Or(write(buffer), buffer.Flush(), out.Close())
	})
	cmd.Flags().StringVar(&page, "html", "", "write one self-contained page to this `file`, and no Markdown")
	return cmd
}

func newAttachCommand(f *flags) *cobra.Command {
	cmd := f.journalCommand(&cobra.Command{
		Use:     "attach [RUN]",
		Short:   "Watch the latest run from another terminal, without a hand in it",
		Example: "  nodelift attach\n  nodelift attach --headless",
	}, f.attach)
	f.addOutput(cmd)
	cmd.Flags().BoolVar(&f.headless, "headless", false, "plain lines, even on a terminal")
	return cmd
}

func (f *flags) attach(ctx context.Context, reader *journal.Reader, log *event.Log) error {
	ctx, leave := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer leave()
	failed := make(chan error, 1)
	go func() {
		err := reader.Follow(ctx, log)
		if failed <- err; err != nil {
			leave()
		}
	}()
	if !f.showsUI() {
		plain.FollowFrom(ctx, log, 0, os.Stdout, f.renderer(session.Apply))
	} else if err := tui.Run(ctx, log, nil); err != nil {
		return err
	}
	leave()
	return <-failed
}

// journalCommand gives show the run's events so far, and the reader for more.
func (f *flags) journalCommand(cmd *cobra.Command, show func(context.Context, *journal.Reader, *event.Log) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cobra.MaximumNArgs(1), f.completeRun
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := f.stateDirectory()
		if err != nil {
			return err
		}
		path, err := journal.Find(dir, append(args, "")[0])
		if err != nil {
			return err
		}
		reader, err := journal.Open(path)
		if err != nil {
			return err
		}
		defer reader.Close()
		log := event.NewLog(event.NewScrubber(nil))
		if err := reader.Begin(cmd.Context(), log); err != nil {
			return err
		}
		return show(cmd.Context(), reader, log)
	}
	f.addStateDir(cmd)
	return cmd
}
