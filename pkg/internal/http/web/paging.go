package web

import (
	"net/url"
	"strconv"
)

// paging says which part of a list is shown. Previous and Next are empty at its ends.
type paging struct {
	Number, First, Last, Total int
	Previous, Next             string
}

// paged returns the part of items that the query's page asks for.
func paged[T any](items []T, size int, query url.Values) ([]T, paging) {
	number, _ := strconv.Atoi(query.Get("page")) // What is no number is the first page.
	number = max(1, min(number, (len(items)+size-1)/size))
	p := paging{Number: number, First: (number-1)*size + 1, Last: min(number*size, len(items)), Total: len(items)}
	if number > 1 {
		p.Previous = linkWith(query, "page", strconv.Itoa(number-1))
	}
	if p.Last < p.Total {
		p.Next = linkWith(query, "page", strconv.Itoa(number+1))
	}
	return items[p.First-1 : p.Last], p
}

// linkWith links to the same page with another value for key. It starts at the first part again.
func linkWith(query url.Values, key, value string) string {
	next := url.Values{}
	for name := range query {
		if name != key && name != "page" && name != liveParameter && query.Get(name) != "" {
			next.Set(name, query.Get(name))
		}
	}
	if value != "" {
		next.Set(key, value)
	}
	return "?" + next.Encode()
}
