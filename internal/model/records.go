package model

// Record is a piece of state that must outlive the process. Each is atomic by itself, and the core
// can be restored from any prefix of those that it wrote. A later record replaces an earlier one of the same Name.
type Record interface {
	Name() RecordName
}

// RecordName identifies a record.
type RecordName struct {
	Owner Owner
	Kind  RecordKind
}

// RecordKind tells an owner's records apart.
type RecordKind uint8

// The kinds.
const (
	KindKeys RecordKind = iota
	KindSubmission
	KindProgress
	KindLabels
	KindAttributes
)

// The records.
type (
	// KeysRecord holds the keys that sign tokens.
	KeysRecord struct{ Keys Keys }
	// SubmissionRecord is written once, before the application's first ProgressRecord.
	SubmissionRecord struct{ Submission *Submission }
	// ProgressRecord is rewritten whenever an attempt starts or ends, or an operator changes the
	// application. Once the application has ended, it is all that is kept.
	ProgressRecord struct{ Status *AppStatus }
	// LabelsRecord holds the labels, and who has them.
	LabelsRecord struct{ Labelling *Labelling }
	// AttributesRecord holds every host's attributes.
	AttributesRecord struct{ Hosts map[string][]Attribute }
	// Erase removes a record.
	Erase struct{ Record RecordName }
)

// Name implements Record.
func (KeysRecord) Name() RecordName { return RecordName{KeysOwner, KindKeys} }

// Name implements Record.
func (r SubmissionRecord) Name() RecordName {
	return RecordName{Owner(r.Submission.ID), KindSubmission}
}

// Name implements Record.
func (r ProgressRecord) Name() RecordName { return RecordName{Owner(r.Status.ID), KindProgress} }

// Name implements Record.
func (LabelsRecord) Name() RecordName { return RecordName{AdminOwner, KindLabels} }

// Name implements Record.
func (AttributesRecord) Name() RecordName { return RecordName{AdminOwner, KindAttributes} }

// Name implements Record.
func (e Erase) Name() RecordName { return e.Record }
