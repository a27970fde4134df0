package e2e_test

import (
	"fmt"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestARevisionThatHasSoakedGoesOnByItself(t *testing.T) {
	dev := parallelEnv(t)
	dev.Parameters = harness.Fields{"tag": `{type: string, default: "1.0", x-promote: true}`}
	dev.Components = harness.Fields{"api": overlay(`tag: "${{ params.tag }}"`)}
	prod := dev.Sibling()
	prod.Parameters = dev.Parameters
	prod.Spec["stack"] = dev.Name
	prod.Spec["stackVersion"] = "1"
	prod.Spec["promoteFrom"] = fmt.Sprintf("{environment: %s, soak: 1s}", dev.Name)
	dev.Apply().Exits(harness.Done)
	prod.Deploy()

	dev.Stackbridge("set", dev.Name, "tag=2.0").Exits(harness.Done)
	prod.Await("the promotion", func(s harness.Status) bool { return s.RequestedRevision == 2 && s.Phase == "Ready" })
	equal(t, "the image", imageOf(prod, "api"), "example.com/app:2.0")
	prod.Stackbridge("status", prod.Name).Says("of revision 2 from " + dev.Name + " is UpToDate")

	prod.Stackbridge("set", prod.Name, "tag=fix").Exits(harness.Done)
	promote := []string{"promote", dev.Name, prod.Name, "--revision", "1", "--only", "api"}
	prod.Stackbridge(promote...).Exits(harness.BadInput).Says("would undo a hotfix")
	prod.Stackbridge(append(promote, "--undo-hotfix", "--wait")...).Exits(harness.Done).
		Says("Carrying api as in revision 1 of "+dev.Name, "undoes the hotfix of tag")
	equal(t, "the image", imageOf(prod, "api"), "example.com/app:1.0")
}
