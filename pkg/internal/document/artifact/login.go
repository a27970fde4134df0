package artifact

import "crypto/subtle"

// User is the name under which Flux pulls an environment's artifacts. Their repositories are below it.
func User(tenant, environment string) string { return tenant + "/" + environment }

// Proof is all that is stored of a password. That is long and random, so a plain hash cannot be undone.
func Proof(password string) string { return digest([]byte(password)) }

// Proves takes the same time wherever the two differ. Nothing proves an empty proof.
func Proves(password, proof string) bool {
	return subtle.ConstantTimeCompare([]byte(Proof(password)), []byte(proof)) == 1
}
