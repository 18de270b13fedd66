package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"bobbin/internal/model"
	"bobbin/internal/web/api"
)

// whyText is the answer of `bobbin why`, safe for a terminal.
func whyText(why *api.Why) string {
	var paragraphs []string
	for _, wait := range why.Waits {
		paragraphs = append(paragraphs, waitText(why, wait))
	}
	switch {
	case why.Ended != 0:
		paragraphs = append(paragraphs, endText(why))
	case why.Stage != "":
		paragraphs = append(paragraphs, fmt.Sprintf("Accepted %s ago in %s.\n%s\n", between(why.Submitted, why.Now), why.Queue, why.Stage))
	case len(why.Waits) == 0:
		paragraphs = append(paragraphs, fmt.Sprintf("Nothing is waiting. %s is %s in %s and holds %s (%s in all).\n",
			why.ID, why.State, why.Queue, numbered(why.Containers, "container"), why.Used))
	}
	if why.Preempted > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("It has lost %s to preemption.\n", numbered(why.Preempted, "container")))
	}
	if note := strings.TrimSpace(why.Note); note != "" {
		heading := "Its previous attempt ended with:"
		if why.Ended != 0 {
			heading = "Diagnostics:"
		}
		paragraphs = append(paragraphs, heading+"\n  "+strings.ReplaceAll(note, "\n", "\n  ")+"\n")
	}
	return defused(strings.Join(paragraphs, "\n"))
}

func waitText(why *api.Why, wait api.Wait) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Waiting %s for %s in %s\n", between(wait.Since, why.Now), wait.What, why.Queue)
	fmt.Fprintf(&text, "Reason: %s\n", wait.Reason)
	if len(wait.Size.Others) > 0 {
		fmt.Fprintf(&text, "Each needs %s.\n", wait.Size)
	}
	if wait.Until > why.Now {
		fmt.Fprintf(&text, "That wait ends in %s.\n", max(between(why.Now, wait.Until), time.Second))
	}
	width := 0
	for _, nodes := range wait.Nodes {
		width = max(width, len(strconv.Itoa(nodes.Count)))
	}
	for _, nodes := range wait.Nodes {
		count, noun, _ := strings.Cut(numbered(nodes.Count, "node"), " ")
		fmt.Fprintf(&text, "  %*s %-5s  %s\n", width, count, noun, strings.Join(strings.Fields(nodes.Detail), " "))
	}
	if wait.StartsNow != nil && wait.StartsNow.String() != wait.Size.String() {
		fmt.Fprintf(&text, "Ask for %s or less to start now.\n", wait.StartsNow)
	}
	return text.String()
}

func endText(why *api.Why) string {
	how := why.State
	if why.FinalStatus != why.State {
		how += ", with final status " + why.FinalStatus
	}
	return fmt.Sprintf("Nothing is waiting. %s ended %s ago, after %s: %s.\n",
		why.ID, between(why.Ended, why.Now), between(why.Submitted, why.Ended), how)
}

func between(from, to model.Time) time.Duration { return max(0, to.Since(from)).Round(time.Second) }

func numbered(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func printWhyJSON(w io.Writer, why *api.Why) error {
	text, err := json.MarshalIndent(why, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, defused(string(text)))
	return err
}

// defused spells out the characters with which someone else's text could command a terminal or
// reorder a line. The spelling is JSON's, so it leaves a JSON document's meaning as it was.
func defused(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
