package v1alpha1

import "encoding/json"

// lifetime is a [Duration] after which something is deleted. A bare number stays bare, so that a unit can be asked for.
type lifetime Duration

func (l *lifetime) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*json.Number)(l)) == nil {
		return nil
	}
	return json.Unmarshal(data, (*string)(l))
}

// UnmarshalJSON does not take a number for minutes.
func (r *CloneRequest) UnmarshalJSON(data []byte) error {
	type fields CloneRequest
	return json.Unmarshal(data, &struct {
		*fields
		TTL *lifetime `json:"ttl"`
	}{(*fields)(r), (*lifetime)(&r.TTL)})
}

// UnmarshalJSON does not take a number for minutes.
func (r *ExtendRequest) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &struct {
		Duration *lifetime `json:"duration"`
	}{(*lifetime)(&r.Duration)})
}
