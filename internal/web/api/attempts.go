package api

import "bobbin/internal/model"

type attemptInfo struct {
	N           int32      `json:"id" xml:"id"`
	Started     model.Time `json:"startTime" xml:"startTime"`
	Ended       model.Time `json:"finishedTime" xml:"finishedTime"`
	Container   string     `json:"containerId" xml:"containerId"`
	HTTPAddress string     `json:"nodeHttpAddress" xml:"nodeHttpAddress"`
	Node        string     `json:"nodeId" xml:"nodeId"`
	Logs        string     `json:"logsLink" xml:"logsLink"`
	ID          string     `json:"appAttemptId" xml:"appAttemptId"`
	State       string     `json:"appAttemptState" xml:"appAttemptState"`
}

func attempts(r *request) (document, error) {
	app, err := r.app()
	if err != nil {
		return document{}, err
	}
	var body struct {
		Attempts []attemptInfo `json:"appAttempt" xml:"appAttempt"`
	}
	for _, a := range app.Attempts {
		info := attemptInfo{N: a.ID.N, ID: a.ID.String(), State: a.State.String(), Started: a.Started, Ended: a.Ended}
		if node := a.MasterNode; node != nil {
			info.Container, info.Logs = a.Master.String(), a.Master.LogURL(node, app.User)
			info.HTTPAddress, info.Node = node.HTTPAddress(), node.ID.String()
		}
		body.Attempts = append(body.Attempts, info)
	}
	return named("appAttempts", body), nil
}
