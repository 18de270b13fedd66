package rm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

// submitApplication is not Unary, because the record keeps the context's own bytes.
func (s *Server) submitApplication(ctx context.Context, call *ipc.Call) error {
	const contextField = 1
	if len(call.Request) > maxSubmissionBytes {
		return fmt.Errorf("the submission has %d bytes, and the limit is %d; ship large data as a local resource", len(call.Request), maxSubmissionBytes)
	}
	raw, err := bytesField(call.Request, contextField)
	if err != nil {
		return fmt.Errorf("malformed submission: %w", err)
	}
	sub, err := s.readSubmission(bytes.Clone(raw), call.Caller.User)
	if err == nil {
		sub.Groups = s.user(ctx, sub.User).Groups
		_, err = s.do(ctx, &model.Submit{Submission: sub})
	}
	if err != nil {
		s.log.Warn("refused a submission", "app", sub.ID, "user", clip(call.Caller.User, maxNameBytes), "error", err)
		return err
	}
	s.log.Info("accepted an application", "app", sub.ID, "user", sub.User, "queue", sub.Queue, "name", sub.Name)
	return nil
}

// bytesField returns one field of an encoded message, or nil if it is absent.
func bytesField(message []byte, field int32) (value []byte, err error) {
	r := wire.Read(message)
	for r.Next() {
		if r.Field() == field {
			value = r.Bytes()
		}
	}
	return value, r.Err()
}

func (s *Server) readSubmission(raw []byte, user string) (model.Submission, error) {
	var p pb.ApplicationSubmissionContextProto
	if err := proto.Unmarshal(raw, &p); err != nil {
		return model.Submission{}, fmt.Errorf("malformed submission: %w", err)
	}
	kind := p.GetApplicationType()
	sub := model.Submission{
		AppInfo: model.AppInfo{
			ID: convert.AppID(p.GetApplicationId()), User: user, Name: clip(p.GetApplicationName(), maxTitleBytes),
			Type: strings.ToValidUTF8(kind[:min(len(kind), maxTypeBytes)], ""), Unmanaged: p.GetUnmanagedAm(),
		},
		Queue:          clip(cmp.Or(strings.TrimSpace(p.GetQueue()), "default"), maxTitleBytes),
		KeepContainers: p.GetKeepContainersAcrossApplicationAttempts(),
		MaxAttempts:    p.GetMaxAppAttempts(),
		FailureWindow:  duration(p.GetAttemptFailuresValidityInterval(), time.Millisecond),
		Context:        raw,
	}
	if p.Priority != nil {
		sub.Priority = new(p.GetPriority().GetPriority())
	}
	for _, timeout := range p.GetApplicationTimeouts() {
		sub.Lifetime = duration(timeout.GetTimeout(), time.Second)
	}
	err := checkSubmission(&p, &sub)
	if err == nil {
		sub.ACLs = appACLs(p.GetAmContainerSpec().GetApplication_ACLs())
		sub.Labels, err = labelExpression(p.NodeLabelExpression)
	}
	if err == nil {
		err = s.readTags(&sub, p.GetApplicationTags())
	}
	if err == nil && !sub.Unmanaged {
		sub.MasterAsk, err = s.masterAsk(&p)
	}
	return sub, err
}

// duration treats a negative count as none, and saturates.
func duration(count int64, unit time.Duration) time.Duration {
	return time.Duration(min(max(count, 0), math.MaxInt64/int64(unit))) * unit
}

func checkSubmission(p *pb.ApplicationSubmissionContextProto, sub *model.Submission) error {
	switch user := sub.User; {
	case sub.ID.Seq < 1 || sub.ID.Cluster < 0:
		return fmt.Errorf("%s is not a valid application ID; get one from getNewApplication", sub.ID)
	case user == "" || user == "." || user == ".." || len(user) > maxNameBytes || strings.ContainsAny(user, "/,") || strings.ContainsFunc(user, unicode.IsControl):
		return fmt.Errorf("the user name %.100q cannot be used: it names a folder on each node, so it must have 1 to %d bytes, "+
			"and no slash, comma or control character", user, maxNameBytes)
	case p.GetReservationId() != nil:
		return convert.Throw(convert.YarnException, "bobbin has no reservation system. Submit without a reservation ID.")
	case len(p.GetApplicationSchedulingProperties()) > 0:
		return fmt.Errorf("bobbin does not honour the scheduling property %.100q; submit without it", p.GetApplicationSchedulingProperties()[0].GetKey())
	case slices.ContainsFunc(p.GetAmContainerSpec().GetApplication_ACLs(), func(acl *pb.ApplicationACLMapProto) bool { return len(acl.GetAcl()) > maxACLBytes }):
		return fmt.Errorf("an application's ACL may have at most %d bytes; name a group in place of its users", maxACLBytes)
	}
	if _, err := token.ParseCredentials(p.GetAmContainerSpec().GetTokens()); err != nil {
		return fmt.Errorf("the tokens in the AM's launch context cannot be read: %w", err)
	}
	return nil
}

// masterAsk reads where the AM may run and how large it is, from whichever of the two fields the client used.
func (s *Server) masterAsk(p *pb.ApplicationSubmissionContextProto) ([]model.AskRow, error) {
	requests := p.GetAmContainerResourceRequest()
	if len(requests) == 0 && p.GetResource() != nil {
		requests = []*pb.ResourceRequestProto{{ResourceName: new(model.AnyNode), Capability: p.GetResource()}}
	}
	rows, err := s.askRows(requests)
	switch {
	case err != nil:
		return nil, err
	case len(rows) > maxMasterRows || !slices.ContainsFunc(rows, func(row model.AskRow) bool { return row.Place == model.AnyNode }):
		return nil, convert.Throw(convert.InvalidResourceRequest, "The AM needs a size: set the submission's resource, or give up to %d resource requests, one of them for *.", maxMasterRows)
	case len(p.GetAmContainerSpec().GetCommand()) == 0:
		return nil, convert.Throw(convert.YarnException, "The AM's launch context has no command. Give one, or submit the application as unmanaged.")
	}
	for i := range rows {
		rows[i].AskKey, rows[i].Count = model.AskKey{RequestID: -1}, 1
	}
	return rows, nil
}
