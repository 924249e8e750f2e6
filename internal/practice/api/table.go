package api

import (
	"cmp"
	"crypto/rand"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"nodelift/internal/practice/sim"
)

// keptEvents is how far back a watch can start.
const keptEvents = 4096

// Object is a pointer to a Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

type event[T Object] struct {
	kind     watch.EventType
	version  uint64
	old, now T // old is nil for an addition
}

type key struct{ namespace, name string }

// Table holds the objects of one kind. What it hands out is shared, and must not be changed.
type Table[T Object] struct {
	kind     schema.GroupVersionKind
	resource string
	version  *atomic.Uint64

	mu        sync.Mutex
	objects   map[key]T
	sorted    []T // nil when out of date
	history   []event[T]
	forgotten uint64 // the version of the last event dropped from history
	changed   sim.Signal
	observers []func(old, now T)
}

func newTable[T Object](version *atomic.Uint64, kind schema.GroupVersionKind) *Table[T] {
	return &Table[T]{kind: kind, resource: strings.ToLower(kind.Kind) + "s", version: version, objects: map[key]T{}}
}

func (t *Table[T]) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: t.kind.Group, Resource: t.resource}
}

// OnUpdate has f called within each update. It must not use this table.
func (t *Table[T]) OnUpdate(f func(old, now T)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.observers = append(t.observers, f)
}

// Get returns an object, or a NotFound error.
func (t *Table[T]) Get(namespace, name string) (T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.get(namespace, name)
}

func (t *Table[T]) get(namespace, name string) (T, error) {
	object, ok := t.objects[key{namespace, name}]
	if !ok {
		return object, apierrors.NewNotFound(t.groupResource(), name)
	}
	return object, nil
}

// List returns all objects by namespace and name.
func (t *Table[T]) List() []T {
	objects, _ := t.snapshot()
	return objects
}

func (t *Table[T]) snapshot() ([]T, uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sorted == nil {
		for _, object := range t.objects {
			t.sorted = append(t.sorted, object)
		}
		slices.SortFunc(t.sorted, func(a, b T) int {
			return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
		})
	}
	return t.sorted, t.version.Load()
}

// Create stores a copy of object, with a new UID.
func (t *Table[T]) Create(object T) (T, error) {
	object = object.DeepCopyObject().(T)
	t.mu.Lock()
	defer t.mu.Unlock()
	for prefix := object.GetGenerateName(); object.GetName() == "" && prefix != ""; {
		name := prefix + strings.ToLower(rand.Text()[:5])
		if _, taken := t.objects[key{object.GetNamespace(), name}]; !taken {
			object.SetName(name)
		}
	}
	if object.GetName() == "" {
		return object, apierrors.NewBadRequest("name or generateName is required")
	}
	none, err := t.get(object.GetNamespace(), object.GetName())
	if err == nil {
		return object, apierrors.NewAlreadyExists(t.groupResource(), object.GetName())
	}
	object.SetUID(types.UID(sim.UUID()))
	object.SetCreationTimestamp(Now())
	t.record(watch.Added, none, object)
	return object, nil
}

// Update lets edit change a copy of an object, and stores that. If edit sets a
// resourceVersion, it must be the current one.
func (t *Table[T]) Update(namespace, name string, edit func(T) error) (T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	old, err := t.get(namespace, name)
	if err != nil {
		return old, err
	}
	now := old.DeepCopyObject().(T)
	if err := edit(now); err != nil {
		return old, err
	}
	if now.GetName() != name || now.GetNamespace() != namespace {
		return old, apierrors.NewBadRequest("the name of the object does not match the name on the URL")
	}
	if version := now.GetResourceVersion(); version != "" && version != old.GetResourceVersion() {
		return old, apierrors.NewConflict(t.groupResource(), name,
			errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	}
	now.SetResourceVersion(old.GetResourceVersion())
	now.SetUID(old.GetUID())
	now.SetCreationTimestamp(old.GetCreationTimestamp())
	if reflect.DeepEqual(old, now) {
		return old, nil
	}
	for _, observe := range t.observers {
		observe(old, now)
	}
	t.record(watch.Modified, old, now)
	return now, nil
}

// Edit is Update for controllers, to which an object that is gone is no error.
func (t *Table[T]) Edit(namespace, name string, edit func(T)) {
	_, _ = t.Update(namespace, name, func(object T) error {
		edit(object)
		return nil
	})
}

// Remove drops an object at once, if it passes the preconditions.
func (t *Table[T]) Remove(namespace, name string, conditions *metav1.Preconditions) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	old, err := t.get(namespace, name)
	if err == nil {
		err = t.check(old, conditions)
	}
	if err == nil {
		t.record(watch.Deleted, old, old.DeepCopyObject().(T))
	}
	return err
}

// check ignores a resourceVersion precondition, which Kubernetes 1.10 does not know.
func (t *Table[T]) check(object T, conditions *metav1.Preconditions) error {
	if conditions == nil || conditions.UID == nil || *conditions.UID == object.GetUID() {
		return nil
	}
	return apierrors.NewConflict(t.groupResource(), object.GetName(), errors.New(
		"Precondition failed: UID in precondition: "+string(*conditions.UID)+", UID in object meta: "+string(object.GetUID())))
}

func (t *Table[T]) record(kind watch.EventType, old, now T) {
	version := t.version.Add(1)
	now.SetResourceVersion(strconv.FormatUint(version, 10))
	now.GetObjectKind().SetGroupVersionKind(t.kind)
	if k := (key{now.GetNamespace(), now.GetName()}); kind == watch.Deleted {
		delete(t.objects, k)
	} else {
		t.objects[k] = now
	}
	if len(t.history) == keptEvents {
		t.forgotten, t.history = t.history[0].version, t.history[1:]
	}
	t.history, t.sorted = append(t.history, event[T]{kind, version, old, now}), nil
	t.changed.Raise()
}

// since returns the events after a version, and a channel that tells of more.
func (t *Table[T]) since(version uint64) ([]event[T], <-chan struct{}, *apierrors.StatusError) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if version < t.forgotten {
		return nil, nil, apierrors.NewResourceExpired("too old resource version: " + strconv.FormatUint(version, 10))
	}
	first, _ := slices.BinarySearchFunc(t.history, version+1, func(e event[T], v uint64) int { return cmp.Compare(e.version, v) })
	return t.history[first:], t.changed.Next(), nil
}

// Now is the time as the API keeps it, in whole seconds.
func Now() metav1.Time { return metav1.Now().Rfc3339Copy() }

// blank returns a new, empty object.
func (t *Table[T]) blank() T { return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T) }
