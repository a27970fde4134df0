package gate

// Person is a caller's name, followed by those of whoever made their token.
type Person []string

// Authors are those who have a change in a revision.
type Authors []Person
