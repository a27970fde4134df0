package faults

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// site is an installation of two replicas, with a relay on each of its ways out.
type site struct {
	*harness.Rig
	// name is that of the Stack, and starts those of the environments.
	name     string
	replicas [2]*replica
	// door is the Git server of the branch. The replicas and Flux reach it through git.
	door    *sandbox.Door
	git     *sandbox.Relay
	root    sandbox.Root
	folder  string
	journal *journal
	tally   tally
}

type replica struct {
	*harness.Server
	database, cluster *sandbox.Relay
	// taken is held while the replica is killed or frozen.
	taken sync.Mutex
}

func newSite(tb testing.TB, rig *harness.Rig) *site {
	tb.Helper()
	ctx := tb.Context()
	s := &site{Rig: rig, name: "faults-" + strings.ToLower(rand.Text()[:4])}
	token := rand.Text()
	for i := range s.replicas {
		s.replicas[i] = s.startReplica(tb, token)
	}
	var err error
	s.door, err = rig.BasicDoor()
	harness.Check(tb, err)
	s.git, s.door.URL = relay(tb, s.door.URL)
	s.root, s.folder, err = s.replicas[0].UseBranch(ctx, sandbox.Root{Door: s.door})
	harness.Check(tb, err)
	harness.Check(tb, s.replicas[0].Apply(ctx, stackDocument(s.name, rig.Registry, rig.Git)))
	s.journal, err = startJournal(ctx, rig.ControlPlane, s.name, s.root.Namespace)
	harness.Check(tb, err)
	return s
}

func (s *site) startReplica(tb testing.TB, token string) *replica {
	tb.Helper()
	r := &replica{}
	var database string
	r.database, database = relay(tb, s.DatabaseURL)

	config, err := clientcmd.LoadFromFile(s.ServerKubeconfig)
	harness.Check(tb, err)
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	r.cluster, cluster.Server = relay(tb, cluster.Server)
	kubeconfig := filepath.Join(tb.TempDir(), "kubeconfig")
	harness.Check(tb, clientcmd.WriteToFile(*config, kubeconfig))

	r.Server, err = s.StartServer(tb.Context(), sandbox.ServerOptions{
		Schema: strings.ReplaceAll(s.name, "-", "_"), Token: token,
		Env: []string{"KUBECONFIG=" + kubeconfig, "STACKBRIDGE_DATABASE_URL=" + database},
	})
	harness.Check(tb, err)
	tb.Cleanup(r.Kill)
	return r
}

// relay returns a relay to the host of a URL, and the URL that leads through it.
func relay(tb testing.TB, target string) (*sandbox.Relay, string) {
	tb.Helper()
	address, err := url.Parse(target)
	harness.Check(tb, err)
	r, err := sandbox.NewRelay(address.Host)
	harness.Check(tb, err)
	tb.Cleanup(r.Close)
	address.Host = r.Address
	return r, address.String()
}

// prefix starts the names of the environments on a Cluster.
func (s *site) prefix(cluster string) string { return s.name + "-" + cluster + "-" }

// files reads what the branch has of an environment, from the Git server's disk.
func (s *site) files(ctx context.Context, environment string) (map[string]int, error) {
	grep := exec.CommandContext(ctx, "git", "--git-dir", s.GitDir(s.root.Repository),
		"grep", "--null", "", "refs/heads/"+s.root.Branch, "--",
		path.Join(s.folder, "environments/default", environment), path.Join(s.folder, "sync/default--"+environment+".yaml"))
	grep.Dir = s.Dir
	grep.Env = []string{"HOME=" + s.Dir, "GIT_CONFIG_NOSYSTEM=1"}
	lines, err := grep.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil // There is no such file.
	}
	files := map[string]int{}
	for line := range strings.Lines(string(lines)) {
		file, text, _ := strings.Cut(line, "\x00")
		files[path.Base(file)] = max(files[path.Base(file)], versionIn(text))
	}
	return files, err
}

var leaseNews = regexp.MustCompile(`msg="lease (\w+).*? cluster=(\w+)`)

// leases lists the Clusters that the replica takes itself to run. Its log tells that while nothing answers.
func (r *replica) leases() (clusters []string) {
	log, _ := os.ReadFile(r.Log) // Without a log it runs none.
	runs := strings.Split(string(log), "sandbox: process ended")
	for _, news := range leaseNews.FindAllStringSubmatch(runs[len(runs)-1], -1) {
		clusters = slices.DeleteFunc(clusters, func(c string) bool { return c == news[2] })
		if news[1] == "acquired" {
			clusters = append(clusters, news[2])
		}
	}
	return clusters
}
