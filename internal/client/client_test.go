package client

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bobbin/internal/model"
	"bobbin/internal/web/api"
)

// ask puts the question to a server that gives one answer to "why" and another to "info".
func ask(t *testing.T, status int, why, info string) (*api.Why, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/v1/apps/application_7_0001/why" {
			fmt.Fprint(w, info)
			return
		}
		w.WriteHeader(status)
		fmt.Fprint(w, why)
	}))
	defer server.Close()
	return New(server.Listener.Addr().String()).Why(t.Context(), model.AppID{Cluster: 7, Seq: 1})
}

func TestAnswerAndRefusal(t *testing.T) {
	why, err := ask(t, http.StatusOK, `{"id":"application_7_0001","queue":"root.a","addedLater":1}`, "")
	if err != nil || why.Queue != "root.a" {
		t.Errorf("got %+v, %v", why, err)
	}
	_, err = ask(t, http.StatusServiceUnavailable, `{"RemoteException":{"message":"busy"}}`, "")
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Status != http.StatusServiceUnavailable || refusal.Message != "busy" {
		t.Errorf("got %#v", err)
	}
	if _, err = ask(t, http.StatusOK, strings.Repeat(" ", maxAnswerBytes+1), ""); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("an oversized answer gave %v", err)
	}
}

func TestOtherServersAreToldApart(t *testing.T) {
	const stock = `{"clusterInfo":{"resourceManagerVersion":"3.5.0","resourceManagerBuildVersion":"3.5.0 from dbcc7cd"}}`
	for _, c := range []struct {
		status    int
		why, info string
		want      error
	}{
		{http.StatusNotFound, "<html>", stock, ErrStock},
		{http.StatusOK, "<html>", stock, ErrStock},
		{http.StatusOK, "{}", "{}", ErrNotManager},
		{http.StatusBadGateway, "", strings.Replace(stock, "dbcc7cd", "bobbin dev", 1), ErrNotManager},
	} {
		if _, err := ask(t, c.status, c.why, c.info); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
