package model

import "testing"

func TestIDsAreSpeltAsInYARN(t *testing.T) {
	attempt := AttemptID{AppID{1767225600000, 42}, 1}
	for want, got := range map[string]string{
		"application_1767225600000_0042":             attempt.App.String(),
		"appattempt_1767225600000_0042_000001":       attempt.String(),
		"container_1767225600000_0042_01_000007":     ContainerID{attempt, 7}.String(),
		"container_e03_1767225600000_0042_01_000007": ContainerID{attempt, 3<<EpochShift | 7}.String(),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, bad := range []string{"", "application_1", "application_1_-2", "application_1_2_3", "application_1_99999999999", "container_e_1_2_3_4", "container_1_2_3"} {
		_, appErr := ParseAppID(bad)
		_, containerErr := ParseContainerID(bad)
		_, nodeErr := ParseNodeID(bad)
		if appErr == nil || containerErr == nil || nodeErr == nil {
			t.Errorf("%q was taken for an ID", bad)
		}
	}
}

func FuzzParseIDs(f *testing.F) {
	for _, seed := range []string{"application_1_0001", "container_e03_1_0001_01_000007", "container_1_1_1_1", "worker:8041"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		roundTrip(t, text, ParseAppID)
		roundTrip(t, text, ParseContainerID)
		roundTrip(t, text, ParseNodeID)
	})
}

func roundTrip[ID interface {
	comparable
	String() string
}](t *testing.T, text string, parse func(string) (ID, error)) {
	id, err := parse(text)
	if err != nil {
		return
	}
	if again, err := parse(id.String()); err != nil || again != id {
		t.Fatalf("%q became %v, and then %v, %v", text, id, again, err)
	}
}
