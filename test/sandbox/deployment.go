package sandbox

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// RunDeployment runs a stackbridge binary as a kubelet would run the Deployment's container: with
// its arguments, its variables and a token of its ServiceAccount, until its readiness probe passes.
// The server listens on loopback, and finds that token in a kubeconfig. No volume is mounted.
func (c *ControlPlane) RunDeployment(ctx context.Context, binary, namespace, name string) (*Server, error) {
	deployment, err := c.client.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	pod := deployment.Spec.Template.Spec
	container := pod.Containers[0]
	variables, err := c.variablesOf(ctx, namespace, container)
	if err != nil {
		return nil, err
	}
	process := "stackbridge" + c.sandbox.nextSuffix("server")
	variables["KUBECONFIG"] = filepath.Join(c.dir, process+"-account.kubeconfig")
	if err := c.writeAccountKubeconfig(ctx, variables["KUBECONFIG"], namespace, pod.ServiceAccountName); err != nil {
		return nil, err
	}
	addresses, err := proc.Addresses(2)
	if err != nil {
		return nil, err
	}
	args := append([]string{binary}, container.Args...)
	listen := slices.Index(args, fmt.Sprint("--listen=:", container.Ports[0].ContainerPort))
	if listen < 0 {
		return nil, fmt.Errorf("the arguments of Deployment %s/%s do not listen on its port: %s",
			namespace, name, strings.Join(container.Args, " "))
	}
	args[listen] = "--listen=" + addresses[0]
	variables["STACKBRIDGE_METRICS_LISTEN"] = addresses[1]

	server := &Server{
		URL: "http://" + addresses[0], MetricsURL: "http://" + addresses[1],
		Token: variables["STACKBRIDGE_TOKEN"], Log: c.sandbox.LogPath(process), sandbox: c.sandbox,
	}
	server.process = &proc.Process{
		Args: args, Env: slices.Clone(noAWSAccount), Dir: c.dir, Log: server.Log,
		Ready: proc.Answers(http.DefaultClient, server.URL+container.ReadinessProbe.HTTPGet.Path),
	}
	for name, value := range variables {
		server.process.Env = append(server.process.Env, name+"="+value)
	}
	c.sandbox.onStop(server.Stop)
	return server, server.Start(ctx)
}

// Program is the path of the binary that the server runs.
func (s *Server) Program() string { return s.process.Args[0] }

func (c *ControlPlane) variablesOf(ctx context.Context, namespace string, container corev1.Container) (map[string]string, error) {
	variables := map[string]string{}
	for _, source := range container.EnvFrom {
		data, err := c.dataOf(ctx, namespace, source)
		if err != nil {
			return nil, err
		}
		maps.Copy(variables, data)
	}
	for _, variable := range container.Env {
		if variable.ValueFrom != nil {
			return nil, fmt.Errorf("variable %s: the sandbox does not implement valueFrom", variable.Name)
		}
		variables[variable.Name] = variable.Value
	}
	return variables, nil
}

func (c *ControlPlane) dataOf(ctx context.Context, namespace string, source corev1.EnvFromSource) (map[string]string, error) {
	if ref := source.ConfigMapRef; ref != nil {
		config, err := c.client.CoreV1().ConfigMaps(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return config.Data, nil
	}
	secret, err := c.client.CoreV1().Secrets(namespace).Get(ctx, source.SecretRef.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data, nil
}

func (c *ControlPlane) writeAccountKubeconfig(ctx context.Context, path, namespace, account string) error {
	token, err := c.client.CoreV1().ServiceAccounts(namespace).
		CreateToken(ctx, account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	config, err := clientcmd.LoadFromFile(c.Kubeconfig)
	if err != nil {
		return err
	}
	current := config.Contexts[config.CurrentContext]
	current.Namespace = namespace
	config.AuthInfos[current.AuthInfo].Token = token.Status.Token
	return clientcmd.WriteToFile(*config, path)
}
