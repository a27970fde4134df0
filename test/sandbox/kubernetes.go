package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/isolate"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// serverUser is who stackbridge is to the API server.
const serverUser = "stackbridge"

// controllers leaves out those that need a real node or a network.
const controllers = "namespace,garbagecollector,serviceaccount,clusterrole-aggregation,resourcequota," +
	"deployment,replicaset,statefulset,daemonset,job,ttl-after-finished,pvc-protection,pv-protection"

func (c *ControlPlane) configureKubernetes() error {
	addresses, err := proc.Addresses(3)
	if err != nil {
		return err
	}
	etcd, peer, api := "http://"+addresses[0], "http://"+addresses[1], "https://"+addresses[2]
	host, port, _ := strings.Cut(addresses[2], ":")
	if err := c.writeCredentials(host, api); err != nil {
		return err
	}
	web, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	if c.client, err = kubernetes.NewForConfigAndClient(c.Config, web); err != nil {
		return err
	}

	c.etcd = c.process("etcd", "--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	c.etcdURL = etcd
	c.etcd.Ready = proc.Answers(http.DefaultClient, etcd+"/health")
	c.apiserver = c.process("kube-apiserver", "--etcd-servers="+etcd,
		"--bind-address="+host, "--advertise-address="+host, "--secure-port="+port,
		"--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key",
		"--authorization-mode=RBAC", "--token-auth-file=tokens.csv",
		"--service-account-issuer="+api, "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
		"--service-cluster-ip-range="+isolate.ServiceRange,
		"--audit-policy-file=audit-policy.yaml", "--audit-log-path="+c.auditLog(), "--audit-log-maxsize=10000")
	c.apiserver.Ready = proc.Answers(web, api+"/readyz")
	// At the default of 20 requests a second, deleting one namespace holds up every test.
	c.manager = c.process("kube-controller-manager", "--kubeconfig="+c.Kubeconfig,
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=200", "--kube-api-burst=400")
	if c.options.RealNode {
		// No Pod may be privileged, because it would get the host's kernel settings to write to.
		c.apiserver.Args = append(c.apiserver.Args, "--allow-privileged=false", "--kubelet-preferred-address-types=InternalIP")
		c.manager.Args = append(c.manager.Args, "--root-ca-file=tls.crt", "--flex-volume-plugin-dir=/var/lib/kubelet/volume-plugins")
	} else {
		c.apiserver.Args = append(c.apiserver.Args, "--allow-privileged", "--endpoint-reconciler-type=none")
		c.manager.Args = append(c.manager.Args, "--controllers="+controllers)
	}
	c.manager.Ready = func(ctx context.Context) error {
		_, err := c.client.CoreV1().ServiceAccounts(fluxNamespace).Get(ctx, "default", metav1.GetOptions{})
		return err
	}
	return nil
}

func (c *ControlPlane) writeCredentials(host, url string) error {
	// Pods know the API server by the first address of the Services, and by its name.
	service := netip.MustParsePrefix(isolate.ServiceRange).Addr().Next()
	names := []string{"kubernetes.default.svc", "kubernetes.default.svc.cluster.local"}
	certificate, key, err := cert.GenerateSelfSignedCertKey(host, []net.IP{service.AsSlice()}, names)
	if err != nil {
		return err
	}
	accountsKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	adminToken, serverToken := rand.Text(), rand.Text()
	for name, content := range map[string][]byte{
		"tls.crt": certificate, "tls.key": key, "accounts.key": accountsKey, "audit-policy.yaml": []byte(auditPolicy),
		"tokens.csv": fmt.Appendf(nil, "%s,admin,admin,system:masters\n%s,%[3]s,%[3]s\n", adminToken, serverToken, serverUser),
	} {
		if err := os.WriteFile(filepath.Join(c.dir, name), content, 0o600); err != nil {
			return err
		}
	}

	c.Config = &rest.Config{Host: url, BearerToken: adminToken, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}, QPS: -1}
	c.Kubeconfig = filepath.Join(c.dir, "admin.kubeconfig")
	c.ServerKubeconfig = filepath.Join(c.dir, serverUser+".kubeconfig")
	write := func(path, token string) error {
		const name = "sandbox"
		return clientcmd.WriteToFile(clientcmdapi.Config{
			Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: url, CertificateAuthorityData: certificate}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
			Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
			CurrentContext: name,
		}, path)
	}
	return errors.Join(write(c.Kubeconfig, adminToken), write(c.ServerKubeconfig, serverToken))
}
