package aws

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// attempt is one due write. It may take several calls.
type attempt struct {
	spec               render.CloudFormationSpec
	digest             string
	owner              owner
	removing, adopting bool
	// retained is set if the environment has left the component's stack in place, and replacing if it may lose data.
	retained, replacing bool
	// cleared is set once it has tried to clear an earlier failure away, which it does only once.
	cleared bool
	// token is stamped on the events of the attempt's operation.
	token string
}

// attemptAt derives the token from what is stored. So it is the same after a crash, and another after each accepted write.
func attemptAt(t driver.Target, e engine.Entry, spec render.CloudFormationSpec) attempt {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d %q %q", t.Mark.Environment, e.ID, e.Digest, e.Revision, e.Pending, e.Receipt))
	return attempt{
		spec: spec, digest: e.Digest, owner: ownerOf(t), token: fmt.Sprintf("stackbridge-%x", sum[:16]),
		removing: e.Pending == engine.Remove, adopting: t.Adopting, replacing: t.Replacing,
		retained: e.Receipt == "" && slices.Contains(t.Retained, e.Component),
	}
}

// clearingToken is that of the call which clears an earlier failure away.
func (a attempt) clearingToken() string { return a.token + "-clear" }

// receipt is the form of this driver's [engine.Receipt].
type receipt struct {
	Stack string `json:"stack,omitempty"`
	Token string `json:"token"`
	// Unchanged is the stamp of a stack that CloudFormation found to need no update.
	Unchanged string    `json:"unchanged,omitempty"`
	At        time.Time `json:"at,omitzero"`
}

func (r receipt) encode() engine.Receipt {
	data, _ := json.Marshal(r)
	return engine.Receipt(data)
}

func readReceipt(text engine.Receipt) (r receipt) {
	_ = json.Unmarshal([]byte(text), &r)
	return r
}

// move is what an attempt does next.
type move int

const (
	await move = iota
	accept
	refuseForeign
	refuseRetained
	refuseStuck
	// The rest are calls. The last two only make way for another.
	create
	update
	remove
	clearWreck
	finishRollback
)

// next decides what to do with s.
func (a attempt) next(s stack) move {
	switch {
	case a.removing:
		return a.nextToRemove(s)
	case !s.exists():
		return create
	case !a.mayTake(s):
		return refuseForeign
	case a.mayLoseData(s):
		return refuseRetained
	case s.busy():
		return await
	case s.succeeded() && s.owner == a.owner && s.digest == a.digest, s.token == a.token:
		return accept
	case !s.wrecked() && !s.is(types.StackStatusUpdateRollbackFailed):
		return update
	case a.cleared || s.token == a.clearingToken():
		return refuseStuck
	case s.wrecked():
		return clearWreck
	}
	return finishRollback
}

func (a attempt) nextToRemove(s stack) move {
	switch {
	case s.owner != a.owner, s.is(types.StackStatusDeleteInProgress), s.token == a.token:
		return accept
	case s.busy() && !s.is(types.StackStatusCreateInProgress):
		return await
	}
	return remove
}

// mayTake lets an adoption update the stack that another installation made for the environment, but never delete it.
// Any other stack would lose its resources to our template.
func (a attempt) mayTake(s stack) bool {
	return s.owner.namesake(a.owner) || a.adopting && s.owner.name == a.owner.name && !s.wrecked()
}

// mayLoseData holds for another template on a stack that was left in place. No inventory tells what that would drop.
func (a attempt) mayLoseData(s stack) bool {
	left := a.retained || s.owner.namesake(a.owner) && s.owner != a.owner
	return left && s.digest != a.digest && !a.replacing
}

// call carries out a move on s.
func (a attempt) call(ctx context.Context, api *cloudformation.Client, m move, s stack) (r receipt, err error) {
	r = receipt{Stack: s.id, Token: a.token, At: time.Now().UTC()}
	template, capabilities := string(a.spec.Template), []types.Capability{types.CapabilityCapabilityNamedIam}
	switch m {
	case create:
		// What a failed operation has made holds no data yet, and would be in the way of the next.
		_, err = api.CreateStack(ctx, &cloudformation.CreateStackInput{
			StackName: &a.spec.StackName, ClientRequestToken: &a.token, TemplateBody: &template, Tags: a.tags(),
			Capabilities: capabilities, RetainExceptOnCreate: new(true),
		})
	case update:
		_, err = api.UpdateStack(ctx, &cloudformation.UpdateStackInput{
			StackName: &s.id, ClientRequestToken: &a.token, TemplateBody: &template, Tags: a.tags(),
			Capabilities: capabilities, RetainExceptOnCreate: new(true),
		})
	case remove:
		_, err = api.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &s.id, ClientRequestToken: &a.token})
	case clearWreck:
		_, err = api.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &s.id, ClientRequestToken: new(a.clearingToken())})
	case finishRollback:
		_, err = api.ContinueUpdateRollback(ctx,
			&cloudformation.ContinueUpdateRollbackInput{StackName: &s.id, ClientRequestToken: new(a.clearingToken())})
	}
	switch {
	case says(err, "No updates are to be performed"):
		r.Unchanged = s.stamp()
	case err != nil && code(err) != "TokenAlreadyExistsException":
		return receipt{}, brief(err)
	}
	return r, nil
}

func (a attempt) tags() (tags []types.Tag) {
	all := labels.Merge(a.spec.Tags, map[string]string{
		tagInstallation: a.owner.installation, tagOwner: a.owner.name, tagUID: a.owner.uid, tagDigest: a.digest,
	})
	for _, key := range slices.Sorted(maps.Keys(all)) {
		tags = append(tags, types.Tag{Key: &key, Value: new(all[key])})
	}
	return tags
}
