package gate

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// ServerToken names the holder of the server's own token.
const ServerToken = "admin"

// Person is a caller's name, followed by those of whoever made their token.
type Person []string

// mayBe reports whether one human can be behind both. Where nobody signs in, every token goes back
// to the server's own, so that alone ties no two together.
func (p Person) mayBe(other Person) bool {
	return p[0] == other[0] || slices.ContainsFunc(p, func(name string) bool { return name != ServerToken && slices.Contains(other, name) })
}

// Authors are those who have a change in a revision.
type Authors []Person

// With adds those that it lacks.
func (authors Authors) With(more ...Person) Authors {
	authors = slices.Clone(authors)
	for _, p := range more {
		if !slices.ContainsFunc(authors, func(had Person) bool { return slices.Equal(had, p) }) {
			authors = append(authors, p)
		}
	}
	return authors
}

// Names leaves out the makers of their tokens.
func (authors Authors) Names() (names []string) {
	for _, p := range authors {
		names = append(names, p[0])
	}
	return names
}

// Own names the author whose change would be p's own: p, whoever made p's token, or the holder of one that p or its maker has made.
func (authors Authors) Own(p Person) (author string, found bool) {
	i := slices.IndexFunc(authors, func(a Person) bool { return a.mayBe(p) || slices.Contains(p, a[0]) })
	if i < 0 {
		return "", false
	}
	return authors[i][0], true
}

// Approval is one, with the makers of the approver's token. Its JSON form is stored.
type Approval struct {
	v1alpha1.Approval
	Makers []string `json:"makers,omitempty"`
}

// Person is who gave it.
func (a Approval) Person() Person { return append(Person{a.By}, a.Makers...) }

// Approvals are those of one content, oldest first.
type Approvals []Approval

// Of finds the one that p has given, under any name.
func (approvals Approvals) Of(p Person) (Approval, bool) {
	i := slices.IndexFunc(approvals, func(a Approval) bool { return a.Person().mayBe(p) })
	if i < 0 {
		return Approval{}, false
	}
	return approvals[i], true
}

// NotBy leaves out those with which one of the authors would approve their own change.
func (approvals Approvals) NotBy(authors Authors) Approvals {
	return slices.DeleteFunc(slices.Clone(approvals), func(a Approval) bool {
		_, own := authors.Own(a.Person())
		return own
	})
}

// Shown gives them as the API has them.
func (approvals Approvals) Shown() (shown []v1alpha1.Approval) {
	for _, a := range approvals {
		shown = append(shown, a.Approval)
	}
	return shown
}
