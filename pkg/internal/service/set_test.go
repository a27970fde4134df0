package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func setRequest(assignments ...string) v1alpha1.SetRequest {
	request := v1alpha1.SetRequest{Parameters: map[string]v1alpha1.Value{}}
	for _, assignment := range assignments {
		name, text, _ := strings.Cut(assignment, "=")
		request.Parameters[name], _ = v1alpha1.ValueOf(text)
	}
	return request
}

func (f fixture) set(assignments ...string) v1alpha1.RevisionRef {
	f.Helper()
	result, err := f.Set(f.Context(), "default", "dev", setRequest(assignments...))
	f.must(err)
	return result.Revisions[0]
}

func (f fixture) overrides(want string) {
	f.Helper()
	var got []string
	for _, o := range f.status(0).Overrides {
		got = append(got, fmt.Sprintf("%s=%s", o.Path[len(o.Path)-1], o.Value))
	}
	if strings.Join(got, " ") != want {
		f.Fatalf("the overrides are %q, want %q", got, want)
	}
}

func TestAValueOutlastsAppliesThatLeaveItsField(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "parameters: {a: 1}"), "dev:1+")
	f.set("a=2", "b=2")
	if ref := f.set("a=2"); ref.New {
		t.Error("the same value makes a revision")
	}
	f.apply(env("dev", "parameters: {a: 1}"), "dev:2")
	f.apply(env("dev", "parameters: {a: 1}, timeout: 5"), "dev:3+")
	f.overrides("a=2 b=2")

	// The document catches up with what runs.
	f.apply(env("dev", "parameters: {a: 2}, timeout: 5"), "dev:3")
	f.overrides("b=2")
	f.apply(env("dev", "parameters: {a: 2, b: 7}, timeout: 5"), "dev:4+")
	f.overrides("")
}

func TestAValueSleepsWhileTheStackLacksItsParameter(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.set("b=2")
	f.apply(strings.NewReplacer("b: {type", "c: {type", "params.b", "params.c").Replace(shop(v1)), "dev:3+")
	f.activate("dev")
	f.overrides("b=2")
	_, err := f.Unset(f.Context(), "default", "dev", v1alpha1.UnsetRequest{Fields: []string{"b"}})
	f.must(err)
	f.overrides("")
}

func TestAnOverrideKeepsTheLinesOfProblems(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.set("a=2")
	f.refuse(env("dev", "parameters: {b: x}"), "all.yaml:4:", "spec.parameters.b")
}

func TestTextIsTypedByItsSchema(t *testing.T) {
	f := setUp(t)
	f.apply(strings.Replace(shop(v1), "parameters: {", `parameters: {
    c: {type: string, default: ""}, d: {type: array, default: []},
    e: {enum: [1, 2], default: 1}, f: {default: 0}, g: {type: string, default: ""},`, 1)+
		env("dev", ""), "dev:1+")
	f.set("a=3", "c=1.10", `d=["x"]`, "e=2", "f=true", "g=${{ env.name }}")
	f.overrides(`a=3 c="1.10" d=["x"] e=2 f="true" g="${{ env.name }}"`)

	for bad, want := range map[string]string{
		"b=many": "expected type integer", "b=null": "cannot be null", "cc=1": `did you mean "c"`, "g=\x00": "NUL",
	} {
		_, err := f.Set(f.Context(), "default", "dev", setRequest("a=4", bad))
		f.contains(fmt.Sprint(err), want)
	}
	_, err := f.Unset(f.Context(), "default", "dev", v1alpha1.UnsetRequest{Fields: []string{"a", "typo"}})
	f.fails(err, service.ErrInvalid, `"typo"`)
	f.overrides(`a=3 c="1.10" d=["x"] e=2 f="true" g="${{ env.name }}"`)
}

func TestALimitedTokenReachesOnlyItsParameters(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "")+env("prod", ""), "dev:1+ prod:1+")
	f.set("b=1")
	request := v1alpha1.TokenRequest{
		Name: "ci", Role: v1alpha1.RoleAdmin, Limit: v1alpha1.TokenLimit{Environments: []string{"dev"}, Parameters: []string{"a"}},
	}
	_, err := f.CreateToken(f.Context(), "default", request)
	f.fails(err, service.ErrInvalid, "needs the role deployer")
	request.Role = v1alpha1.RoleDeployer
	token, err := f.CreateToken(f.Context(), "default", request)
	f.must(err)
	caller, err := f.svc.Identify(f.Context(), token.Secret)
	f.must(err)
	ci, ctx := f.svc.As(caller), f.Context()

	result, err := ci.Set(ctx, "default", "dev", setRequest("a=1"))
	f.must(err)
	if result.Diffs != nil {
		t.Errorf("it is shown %+v", result.Diffs)
	}
	_, err = ci.Status(ctx, service.StatusRequest{Tenant: "default", Name: "dev"})
	f.must(err)

	consenting := setRequest("a=2")
	consenting.AllowReplace = true
	for _, err := range []error{
		second(ci.Set(ctx, "default", "dev", setRequest("a=2", "b=2"))),
		second(ci.Set(ctx, "default", "prod", setRequest("a=2"))),
		second(ci.Set(ctx, "other", "dev", setRequest("a=2"))),
		second(ci.Set(ctx, "default", "dev", consenting)),
		second(ci.Unset(ctx, "default", "dev", v1alpha1.UnsetRequest{All: true})),
		second(ci.Unset(ctx, "default", "dev", v1alpha1.UnsetRequest{Fields: []string{"parameters"}})),
		second(ci.Status(ctx, service.StatusRequest{Tenant: "default", Name: "prod"})),
		second(ci.Environments(ctx, "default")),
		second(ci.Retry(ctx, "default", "dev", service.RetryRequest{})),
	} {
		f.fails(err, service.ErrForbidden)
	}
	f.overrides("a=1 b=1")
}

func second[T any](_ T, err error) error { return err }
