// Command roots prints the public certificate authorities that the image trusts: Mozilla's, at the version in go.mod.
//
// They go into a file, because Go would drop roots that are built into the program once SSL_CERT_FILE names a private one.
package main

import (
	"encoding/pem"
	"log"
	"os"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

func main() {
	for root := range bundle.Roots() {
		// PEM cannot say that an authority is trusted only up to a date.
		if root.Constraint != nil {
			continue
		}
		if err := pem.Encode(os.Stdout, &pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate}); err != nil {
			log.Fatal(err)
		}
	}
}
