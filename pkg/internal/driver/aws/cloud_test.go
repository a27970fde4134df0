package aws

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	accountID = "123456789012"
	// eventsPerPage is so few that each operation takes several pages.
	eventsPerPage = 2
)

// cloud is a scripted CloudFormation that the real SDK talks to. An operation
// shows as running once, and then takes the next of the outcomes, or succeeds.
type cloud struct {
	mu       sync.Mutex
	account  string
	stacks   []*cloudStack
	outcomes []outcome
	// hung keeps operations running.
	hung bool
	// fault, if it returns an answer, gives that in place of the call's.
	fault func(action string) *answer
	// mute is an action whose next call is carried out, and not answered.
	mute string
	// calls are all that came, and writes those that started an operation.
	calls, writes []string
	tokens        map[string]bool
}

// outcome is how an operation ends. The zero value is success.
type outcome struct{ reason, rollbackReason string }

type answer struct {
	status        int
	code, message string
}

var (
	throttled = &answer{http.StatusBadRequest, "Throttling", "Rate exceeded"}
	forbidden = &answer{http.StatusForbidden, "AccessDenied", "not authorized"}
)

func invalid(format string, args ...any) *answer {
	return &answer{http.StatusBadRequest, "ValidationError", fmt.Sprintf(format, args...)}
}

type cloudStack struct {
	id, name, status, token string
	version, previous       version
	shown                   bool
	updates                 int
	// events are oldest first.
	events []string
}

type version struct {
	template string
	tags     map[string]string
}

// element takes names and texts in turn.
func element(fields ...string) string {
	var b strings.Builder
	for field := range slices.Chunk(fields, 2) {
		b.WriteString("<" + field[0] + ">")
		_ = xml.EscapeText(&b, []byte(field[1]))
		b.WriteString("</" + field[0] + ">")
	}
	return b.String()
}

func (c *cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	action := r.FormValue("Action")
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, action)
	var result string
	var refusal *answer
	if c.fault != nil {
		refusal = c.fault(action)
	}
	if refusal == nil {
		result, refusal = c.serve(action, r.Form)
	}
	if action == c.mute {
		c.mute = ""
		panic(http.ErrAbortHandler)
	}
	if refusal != nil && refusal.code != "" {
		w.WriteHeader(refusal.status)
		fmt.Fprintf(w, "<ErrorResponse><Error>%s</Error></ErrorResponse>", element("Code", refusal.code, "Message", refusal.message))
		return
	}
	fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%s</%[1]sResult></%[1]sResponse>", action, result)
}

func (c *cloud) serve(action string, form url.Values) (string, *answer) {
	name, token := form.Get("StackName"), form.Get("ClientRequestToken")
	s := c.find(name)
	switch {
	case action == "GetCallerIdentity":
		return element("Account", cmp.Or(c.account, accountID)), nil
	case c.tokens[token]:
		return "", &answer{http.StatusBadRequest, "TokenAlreadyExistsException", "the token was used"}
	case s == nil && action != "CreateStack":
		return "", invalid("Stack with id %s does not exist", name)
	case action == "DescribeStacks":
		if s.shown && !c.hung {
			c.finish(s)
		}
		s.shown = true
		return s.describe(), nil
	case action == "DescribeStackEvents":
		return s.page(form.Get("NextToken")), nil
	}
	refusal := c.begin(action, s, form)
	if refusal == nil {
		c.writes = append(c.writes, action)
		c.tokens[token] = true
	}
	return "", refusal
}

// find knows a deleted stack only by its ID.
func (c *cloud) find(nameOrID string) *cloudStack {
	for _, s := range c.stacks {
		if s.id == nameOrID || s.name == nameOrID && s.status != "DELETE_COMPLETE" {
			return s
		}
	}
	return nil
}

func (c *cloud) add(name, status string, v version) *cloudStack {
	s := &cloudStack{
		id:   fmt.Sprintf("arn:aws:cloudformation:eu-west-1:%s:stack/%s/%d", accountID, name, len(c.stacks)),
		name: name, status: status, version: v,
	}
	c.stacks = append(c.stacks, s)
	return s
}

func (c *cloud) begin(action string, s *cloudStack, form url.Values) *answer {
	next := version{form.Get("TemplateBody"), map[string]string{}}
	for i := 1; form.Has(fmt.Sprintf("Tags.member.%d.Key", i)); i++ {
		next.tags[form.Get(fmt.Sprintf("Tags.member.%d.Key", i))] = form.Get(fmt.Sprintf("Tags.member.%d.Value", i))
	}
	var status string
	switch {
	case next.template != "" && (form.Get("Capabilities.member.1") != "CAPABILITY_NAMED_IAM" || form.Get("RetainExceptOnCreate") != "true"):
		return invalid("a role needs its capability, and a retry needs RetainExceptOnCreate")
	case action == "CreateStack" && s != nil:
		return &answer{http.StatusBadRequest, "AlreadyExistsException", "the stack exists"}
	case action == "CreateStack":
		s = c.add(form.Get("StackName"), "", next)
		status = "CREATE_IN_PROGRESS"
	case action == "DeleteStack":
		status = "DELETE_IN_PROGRESS"
	case action == "ContinueUpdateRollback" && s.status == "UPDATE_ROLLBACK_FAILED":
		status = "UPDATE_ROLLBACK_IN_PROGRESS"
	case action != "UpdateStack" || !slices.Contains([]string{"CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE"}, s.status):
		return invalid("Stack:%s is in %s state and can not be updated.", s.id, s.status)
	case next.template == s.version.template && maps.Equal(next.tags, s.version.tags):
		return invalid("No updates are to be performed.")
	default:
		s.previous = s.version
		s.version = next
		status = "UPDATE_IN_PROGRESS"
		s.updates++
	}
	s.token = form.Get("ClientRequestToken")
	s.shown = false
	s.turn(status, userInitiated)
	if action != "ContinueUpdateRollback" {
		s.event("Bucket", status, "")
		s.event("Queue", status, "")
	}
	return nil
}

func (c *cloud) finish(s *cloudStack) {
	verb, running := strings.CutSuffix(s.status, "_IN_PROGRESS")
	if !running {
		return
	}
	var o outcome
	if len(c.outcomes) > 0 {
		o = c.outcomes[0]
		c.outcomes = c.outcomes[1:]
	}
	switch {
	case o.reason == "":
		s.event("Bucket", verb+"_COMPLETE", "")
		s.event("Queue", verb+"_COMPLETE", "")
		s.turn(verb+"_COMPLETE", "")
	case verb == "CREATE" || verb == "UPDATE":
		s.rollBack(verb, o)
	default:
		s.event("Bucket", strings.TrimSuffix(verb, "_ROLLBACK")+"_FAILED", o.reason)
		s.turn(verb+"_FAILED", "The following resource(s) failed: [Bucket].")
	}
}

// rollBack puts the cause between a cancellation and a later failure.
func (s *cloudStack) rollBack(verb string, o outcome) {
	s.event("Queue", verb+"_FAILED", "Resource creation cancelled")
	s.event("Bucket", verb+"_FAILED", o.reason)
	s.event("Topic", verb+"_FAILED", "a later failure")
	rollback := "ROLLBACK"
	if verb == "UPDATE" {
		rollback = "UPDATE_ROLLBACK"
		s.version = s.previous
	}
	s.turn(rollback+"_IN_PROGRESS", "The following resource(s) failed: [Queue, Bucket, Topic].")
	if o.rollbackReason != "" {
		s.event("Queue", "UPDATE_FAILED", o.rollbackReason)
		s.turn(rollback+"_FAILED", "")
		return
	}
	s.event("Queue", "DELETE_COMPLETE", "")
	s.turn(rollback+"_COMPLETE", "")
}

func (s *cloudStack) turn(status, reason string) {
	s.status = status
	s.events = append(s.events,
		element("LogicalResourceId", s.name, "PhysicalResourceId", s.id, "ResourceType", "AWS::CloudFormation::Stack",
			"ResourceStatus", status, "ResourceStatusReason", reason, "ClientRequestToken", s.token))
}

func (s *cloudStack) event(resource, status, reason string) {
	service := map[string]string{"Bucket": "S3", "Queue": "SQS", "Topic": "SNS"}[resource]
	s.events = append(s.events, element("LogicalResourceId", resource, "ResourceType", "AWS::"+service+"::"+resource,
		"ResourceStatus", status, "ResourceStatusReason", reason, "ClientRequestToken", s.token))
}

func (s *cloudStack) describe() string {
	text := element("StackId", s.id, "StackName", s.name, "StackStatus", s.status)
	if s.updates > 0 {
		text += element("LastUpdatedTime", fmt.Sprintf("2026-01-01T00:00:%02dZ", s.updates))
	}
	var tags strings.Builder
	for key, value := range s.version.tags {
		tags.WriteString("<member>" + element("Key", key, "Value", value) + "</member>")
	}
	return "<Stacks><member>" + text + "<Tags>" + tags.String() + "</Tags></member></Stacks>"
}

func (s *cloudStack) page(token string) string {
	end := len(s.events)
	if token != "" {
		end, _ = strconv.Atoi(token)
	}
	start := max(0, end-eventsPerPage)
	var b strings.Builder
	b.WriteString("<StackEvents>")
	for _, e := range slices.Backward(s.events[start:end]) {
		b.WriteString("<member>" + e + "</member>")
	}
	b.WriteString("</StackEvents>")
	if start > 0 {
		b.WriteString(element("NextToken", strconv.Itoa(start)))
	}
	return b.String()
}

// script reads or changes the cloud between two calls.
func (c *cloud) script(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

func (c *cloud) next(outcomes ...outcome) { c.script(func() { c.outcomes = outcomes }) }

func (c *cloud) hang(hung bool) { c.script(func() { c.hung = hung }) }

// refuse gives one answer to the actions, or with none to every call. A nil answer ends that.
func (c *cloud) refuse(a *answer, actions ...string) {
	c.script(func() {
		c.fault = func(action string) *answer {
			if len(actions) == 0 || slices.Contains(actions, action) {
				return a
			}
			return nil
		}
	})
}

// count is that of the calls to the actions, whatever came of them.
func (c *cloud) count(actions ...string) (n int) {
	c.script(func() {
		for _, call := range c.calls {
			if slices.Contains(actions, call) {
				n++
			}
		}
	})
	return n
}

// summary gives the operations that were started, and the status and template of each stack that exists.
func (c *cloud) summary() (text string) {
	c.script(func() {
		text = strings.Join(c.writes, " ") + ":"
		for _, s := range c.stacks {
			if s.status != "DELETE_COMPLETE" {
				text += " " + s.status + " " + s.version.template
			}
		}
	})
	return text
}
