package pb_test

import (
	"archive/zip"
	"encoding/binary"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/testenv"
)

const firstExtension = 1000

// Our schema may leave things out, but what it has must be Hadoop's, or else be numbered as an extension.
func TestSchemaMatchesHadoop(t *testing.T) {
	theirs := hadoopSchema(t)
	ours := newSchema()
	protoregistry.GlobalFiles.RangeFiles(func(f protoreflect.FileDescriptor) bool {
		if strings.HasPrefix(f.Path(), "bobbin/") && f != pb.File_bobbin_extensions_proto {
			ours.addFile(protodesc.ToFileDescriptorProto(f))
		}
		return true
	})
	if len(ours.messages) < 100 {
		t.Fatalf("found only %d of our messages", len(ours.messages))
	}
	for name, m := range ours.messages {
		if theirs.messages[name] == nil {
			t.Errorf("Hadoop has no message %s", name)
			continue
		}
		compareMessage(t, m, theirs.messages[name])
	}
	for name, e := range ours.enums {
		// A value that we lack would be dropped silently, so enums must be whole.
		if !proto.Equal(e, theirs.enums[name]) {
			t.Errorf("enum %s is\n%v\nand Hadoop's is\n%v", name, e, theirs.enums[name])
		}
	}
}

func compareMessage(t *testing.T, ours, theirs *descriptorpb.DescriptorProto) {
	t.Helper()
	unmatched := map[int32]*descriptorpb.FieldDescriptorProto{}
	for _, f := range theirs.Field {
		unmatched[f.GetNumber()] = f
	}
	for _, f := range ours.Field {
		twin := unmatched[f.GetNumber()]
		delete(unmatched, f.GetNumber())
		if twin == nil && f.GetNumber() >= firstExtension {
			continue
		}
		if describe(f) != describe(twin) {
			t.Errorf("field %d of %s is %+v, and Hadoop's is %+v", f.GetNumber(), ours.GetName(), describe(f), describe(twin))
		}
	}
	for _, f := range unmatched {
		if f.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REQUIRED {
			t.Errorf("%s lacks the required field %s", ours.GetName(), f.GetName())
		}
	}
}

type field struct {
	Name, Label, Type, TypeName, Default string
	Packed                               bool
}

func describe(f *descriptorpb.FieldDescriptorProto) field {
	typeName := f.GetTypeName()[strings.LastIndex(f.GetTypeName(), ".")+1:]
	return field{f.GetName(), f.GetLabel().String(), f.GetType().String(), typeName, f.GetDefaultValue(), f.GetOptions().GetPacked()}
}

// schema holds messages and enums by their names within a package.
type schema struct {
	messages map[string]*descriptorpb.DescriptorProto
	enums    map[string]*descriptorpb.EnumDescriptorProto
}

func newSchema() schema {
	return schema{map[string]*descriptorpb.DescriptorProto{}, map[string]*descriptorpb.EnumDescriptorProto{}}
}

func (s schema) addFile(f *descriptorpb.FileDescriptorProto) { s.add("", f.MessageType, f.EnumType) }

func (s schema) add(prefix string, messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto) {
	for _, e := range enums {
		s.enums[prefix+e.GetName()] = e
	}
	for _, m := range messages {
		s.messages[prefix+m.GetName()] = m
		s.add(prefix+m.GetName()+".", m.NestedType, m.EnumType)
	}
}

// hadoopSchema reads the descriptors that protoc embeds in each generated outer class.
func hadoopSchema(t *testing.T) schema {
	t.Helper()
	lib, s := testenv.HadoopLib(t), newSchema()
	for _, name := range []string{"common", "yarn-api", "yarn-common", "yarn-server-common"} {
		jars, _ := filepath.Glob(filepath.Join(lib, "hadoop-"+name+"-[0-9]*.jar"))
		if len(jars) == 0 {
			t.Fatalf("%s has no jar of hadoop-%s", lib, name)
		}
		s.addJar(t, jars[0])
	}
	return s
}

var outerClass = regexp.MustCompile(`/proto(buf)?/\w+\.class$`)

func (s schema) addJar(t *testing.T, path string) {
	t.Helper()
	jar, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer jar.Close()
	for _, entry := range jar.File {
		if !outerClass.MatchString(entry.Name) {
			continue
		}
		r, err := entry.Open()
		if err != nil {
			t.Fatal(err)
		}
		class, err := io.ReadAll(r)
		if err != nil {
			t.Fatal(err)
		}
		var file descriptorpb.FileDescriptorProto
		if err := proto.Unmarshal(embeddedDescriptor(class), &file); err != nil {
			t.Fatalf("%s: %v", entry.Name, err)
		}
		s.addFile(&file)
	}
}

var descriptorStart = regexp.MustCompile(`^\n(?s:.)[\w/]+\.proto\x12`)

// embeddedDescriptor joins the string constants that protoc cuts a descriptor into.
func embeddedDescriptor(class []byte) (descriptor []byte) {
	const fullPiece = 16000
	for _, text := range stringConstants(class) {
		if descriptor == nil && !descriptorStart.Match(text) {
			continue
		}
		descriptor = append(descriptor, text...)
		if len(text) < fullPiece {
			break
		}
	}
	return descriptor
}

// stringConstants returns the texts in a class file's constant pool, one byte for each character.
func stringConstants(class []byte) (texts [][]byte) {
	const utf8Tag, longTag, doubleTag = 1, 5, 6
	sizes := map[byte]int{3: 4, 4: 4, longTag: 8, doubleTag: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4}
	count, pool := int(binary.BigEndian.Uint16(class[8:])), class[10:]
	for i := 1; i < count; i++ {
		tag, size := pool[0], sizes[pool[0]]
		switch tag {
		case utf8Tag:
			size = 2 + int(binary.BigEndian.Uint16(pool[1:]))
			var text []byte
			for _, r := range strings.ReplaceAll(string(pool[3:1+size]), "\xc0\x80", "\x00") {
				text = append(text, byte(r))
			}
			texts = append(texts, text)
		case longTag, doubleTag:
			i++ // these take two entries
		}
		pool = pool[1+size:]
	}
	return texts
}
