package logs_test

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/logs"
)

const mask = sensitive.Mask

func TestLinesAreMergedByTimeAndKeepTheirOwnOrder(t *testing.T) {
	withInit := func(p *corev1.Pod) {
		p.Spec.InitContainers = []corev1.Container{{Name: "init"}}
		p.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "init", State: ended("i")}}
	}
	c := &cluster{pods: []*corev1.Pod{pod("b", withInit), pod("a")}, logs: map[string][]string{
		"b/init": {at(1, "first")},
		"a/main": {at(2, "second"), at(50_000, "fourth"), at(49_000, "fifth, of the other stream")},
		"b/main": {at(3, "third"), at(51_000, "last")},
	}}
	c.read(t).
		gives("b/init: first", "a/main: second", "b/main: third", "a/main: fourth", "a/main: fifth, of the other stream", "b/main: last")
	c.read(t, func(r *logs.Request) { r.Tail = new(1) }).gives("b/init: first", "a/main: fifth, of the other stream", "b/main: last")
	c.read(t, func(r *logs.Request) { r.Tail = new(0) }).gives()
	c.read(t, func(r *logs.Request) { r.Container = "init" }).gives("b/init: first")
	c.read(t, func(r *logs.Request) { r.Since = 9 * time.Second; r.Pod = "b" }).
		gives("b/main: last", "b/init: (has logged nothing in the last 9s)")
	c.read(t, func(r *logs.Request) { r.Container = "mian" }).
		gives("error: the component has no such Pod or container; it has b/init, b/main, a/main")
}

func TestWhatHasNoLogSaysWhy(t *testing.T) {
	(&cluster{}).read(t).gives("(the component has no Pods now)")

	var none corev1.ContainerState
	waits := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
	}
	c := &cluster{
		pods: []*corev1.Pod{
			pod("pulling", inState(waits("ImagePullBackOff"), none)),
			pod("pending", func(p *corev1.Pod) { p.Status = corev1.PodStatus{} }),
			pod("simulated", func(p *corev1.Pod) { p.Spec.NodeName = "" }),
			pod("quiet"),
			pod("crashed", inState(running, ended("1"))),
			pod("collected", inState(waits("CrashLoopBackOff"), ended("1"))),
		},
		logs: map[string][]string{
			"crashed/main/previous": {at(1, "panic")}, "collected/main/previous": {"unable to retrieve container logs for containerd://1"},
		},
	}
	c.read(t, func(r *logs.Request) { r.Previous = true }).gives(
		"collected/main: (unable to retrieve container logs for containerd://1)",
		"crashed/main: panic",
		"pulling/main: (has not started: ImagePullBackOff)",
		"pending/main: (has not started)",
		"simulated/main: (has no log, because no kubelet runs it, as on a simulated node)",
		"quiet/main: (has no previous run)",
	)
	c.read(t, func(r *logs.Request) { r.Pod = "quiet" }).gives("quiet/main: (has logged nothing)")
}

func TestLinesArePlainText(t *testing.T) {
	c := &cluster{pods: []*corev1.Pod{pod("a")}, logs: map[string][]string{"a/main": {
		at(1, "\x1b[1;31mred\x1b[0m\ttab\r"), at(2, "\x1b]0;title\a \x00 \u009b2J \u202e back\rspace\b"),
		at(3, "bad \xff\xfe bytes, größer"),
	}}}
	c.read(t).gives("a/main: red\ttab", "a/main: �]0;title� � �2J � back�space�", "a/main: bad �� bytes, größer")
}

func TestSecretsAreMaskedHoweverAPodReadsThem(t *testing.T) {
	const key = "0123456789abcdefghijklmnopqrstuvwxyzABCD\nEFGHIJKLMNOPQRSTUVWXYZ9876543210zyxwvuts\n"
	everyWay := func(p *corev1.Pod) {
		named := func(name string) corev1.LocalObjectReference { return corev1.LocalObjectReference{Name: name} }
		from := &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: named("variable")}}
		p.Spec.Containers[0].Env = []corev1.EnvVar{{ValueFrom: from}}
		projected := []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{LocalObjectReference: named("projected")}}}
		p.Spec.Volumes = []corev1.Volume{
			{VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "volume"}}},
			{VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: projected}}},
		}
	}
	c := &cluster{
		pods: []*corev1.Pod{pod("a", everyWay, reads("all", nil), reads("more", nil), reads("absent", new(true)))},
		secrets: map[string]map[string]string{
			"variable": {"a": "hunter2"}, "all": {"a": `with "quotes" in it`}, "volume": {"key": key},
			"projected": {"app.properties": "db.user=shop\ndb.password=within-a-file\n"},
			"more": {
				"url": "Xk9/p+Qz7=aB", "spaced": "open sesame/1", "latin-1": "# gr\xfc\xdfe\nsalt = Lt1n0aa9",
				"env": "SIGNING=Zx81kkqPw0\r\nexport A=\"Qu0ted 77x\"\nB='S1ngle99' # why\nC=Comm3nted # why\nd: Y4mlValue\n",
			},
		},
	}
	known := sensitive.Known{}.Learn(map[string]any{"password": "from-a-document"})
	for line, want := range map[string]string{
		"it is \x1b[1mhunter2\x1b[0m":                        "it is " + mask,
		`{"v": "with \"quotes\" in it"}`:                     `{"v": "` + mask + `"}`,
		base64.StdEncoding.EncodeToString([]byte("hunter2")): mask,
		strings.Fields(key)[0]:                               mask,
		"> " + strings.Fields(key)[1]:                        "> " + mask,
		"logging in with within-a-file":                      "logging in with " + mask,
		"got from-a-document":                                "got " + mask,
		"to postgres://me:never-seen-before@db":              "to postgres://me:" + mask + "@db",
		"/x?k=Xk9%2Fp%2BQz7%3DaB /Xk9%2Fp+Qz7=aB":            "/x?k=" + mask + " /" + mask,
		"open+sesame%2F1 open%20sesame%2F1":                  mask + " " + mask,
		"Zx81kkqPw0, Qu0ted 77x, S1ngle99, Comm3nted":        strings.Repeat(mask+", ", 3) + mask,
		"Y4mlValue, Lt1n0aa9":                                mask + ", " + mask,
		"nothing to hide":                                    "nothing to hide",
	} {
		c.logs = map[string][]string{"a/main": {at(1, line)}}
		c.read(t, func(r *logs.Request) { r.Known = known }).gives("a/main: " + want)
	}
}

func TestALogThatCannotBeMaskedIsNotRead(t *testing.T) {
	c := &cluster{secrets: map[string]map[string]string{"large": {"a": strings.Repeat("\x01", 1<<20)}, "many": {}}}
	var numbers []string
	for i := range 40_000 {
		numbers = append(numbers, strconv.Itoa(10_000+i))
		c.secrets["many"][numbers[i]] = numbers[i]
	}
	c.secrets["lines"] = map[string]string{"a": strings.Join(numbers, "\n")}
	c.secrets["found"] = map[string]string{"a": strings.Join(numbers, " pw=")}
	c.secrets["small"] = map[string]string{"a": "still-fits"}
	const tooLarge = "the Secrets of the Pods are too large"
	for secret, why := range map[string]string{
		"forbidden": `secrets "forbidden" is forbidden: EOF`, "gone": `secrets "gone" not found`,
		"large": tooLarge, "many": tooLarge, "lines": tooLarge, "found": tooLarge,
	} {
		c.pods = []*corev1.Pod{pod("a", reads(secret, new(secret != "gone"))), pod("b", reads("small", nil))}
		c.logs = map[string][]string{"a/main": {at(1, "secret")}, "b/main": {at(1, "harmless")}}
		c.read(t).gives("b/main: harmless",
			"a/main: (its log is not shown, because the values of Secret "+secret+" cannot be masked: "+why+")",
			"error: the logs of 1 container could not be read")
	}
}

func TestAPodWithLargeKeystoresGetsItsLog(t *testing.T) {
	stores := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(stores)
	c := &cluster{
		pods:    []*corev1.Pod{pod("a", reads("keys", nil), reads("trust", nil))},
		secrets: map[string]map[string]string{"keys": {"a": string(stores[:1<<20])}, "trust": {"a": string(stores[1<<20:])}},
		logs:    map[string][]string{"a/main": {at(1, "loaded "+base64.StdEncoding.EncodeToString(stores[:1200]))}},
	}
	c.read(t).gives("a/main: loaded " + mask)
}

func TestNoCutShowsAPartOfASecret(t *testing.T) {
	const secret = "Zq8Xw7Vu6Ts5Rp4On3Ml2Kj1"
	c := &cluster{pods: []*corev1.Pod{pod("a", reads("db", nil))}, secrets: map[string]map[string]string{"db": {"a": secret}}}
	for before := 950; before < 1024; before++ {
		long := strings.Repeat("é", 5) + strings.Repeat(".", before) + secret + strings.Repeat(".", 5000)
		c.logs = map[string][]string{"a/main": {at(1, long), at(2, "next")}}
		got := c.read(t, func(r *logs.Request) { r.Limits.LineBytes = 1 << 10 }).take()
		if len(got) != 2 || strings.Contains(got[0], "Z") || !strings.HasSuffix(got[0], "… (cut at 1 KiB)") || got[1] != "a/main: next" {
			t.Fatalf("after %d bytes: %q", before, got)
		}
	}

	c.streams = streams{"a/main": func(context.Context) io.Reader {
		whole := at(1, "whole") + at(2, secret)
		return io.MultiReader(strings.NewReader(whole[:len(whole)-12]), iotest.ErrReader(errors.New("read tcp 192.0.2.1")))
	}}
	c.read(t).gives("a/main: whole", "a/main: (the connection to its log broke)", "error: the logs of 1 container could not be read")
}

func TestEachLimitKeepsTheNewestAndSaysSo(t *testing.T) {
	c := &cluster{pods: []*corev1.Pod{pod("new"), pod("old")}, logs: map[string][]string{
		"new/main": {at(1, strings.Repeat("1", 600)), at(2, strings.Repeat("2", 600)), at(4, "3")}, "old/main": {at(3, "only")},
	}}
	c.read(t, func(r *logs.Request) { r.Limits.Lines = 1 }).
		gives("old/main: only", "new/main: 3",
			"new/main: (earlier lines are left out, because the limit for each container is 1 line and 2048 KiB)")
	c.read(t, func(r *logs.Request) { r.Limits.Bytes = 2 << 10; r.Tail = new(3) }).
		gives("new/main: "+strings.Repeat("2", 600), "old/main: only", "new/main: 3",
			"new/main: (earlier lines are left out, because the limit for each container is 5000 lines and 1 KiB)")
	c.read(t, func(r *logs.Request) { r.Limits.Containers = 1; r.Tail = new(1) }).
		gives("(only 1 containers are read, those of the newest Pods; name a Pod or a container to read another)", "new/main: 3")

	synctest.Test(t, func(t *testing.T) {
		c.streams = streams{"new/main": silent(at(1, "so far"))}
		c.read(t).gives("new/main: so far", "old/main: only", "new/main: (its log was not read to the end within 30s)",
			"error: the logs of 1 container could not be read")
	})
}

func TestNothingIsShownOfANamespaceThatChangesHandsMeanwhile(t *testing.T) {
	c := &cluster{pods: []*corev1.Pod{pod("a")}}
	c.streams = streams{"a/main": func(context.Context) io.Reader {
		c.change(func() { c.foreign = errors.New("not ours") })
		return strings.NewReader(at(1, "theirs"))
	}}
	c.read(t).gives("error: not ours")
}
