package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/importer"
)

// importFlags are the options, and what must be parsed or read to give the rest.
type importFlags struct {
	importer.Options
	paths, stages, repositories              []string
	selector, namespace, kubeconfig, context string
}

func (c *console) importCommand() *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Turn running Flux objects and Helm releases into a Stack and Environments",
		Long: `Print a Stack and Environments for HelmReleases, Kustomizations and Helm releases,
from a cluster or from files. It changes nothing, and needs no server.

Each namespace with workloads is a stage, and becomes an Environment. What the
stages share goes into one Stack, so import them together. What cannot be
carried, and what is left to do, goes to standard error.`,
		Example: `  # Import two stages from the cluster of the current context
  stackbridge import --from-namespace shop-dev --from-namespace shop-prod > shop.yaml

  # Import overlays that deploy to the same namespace on different clusters
  stackbridge import -f sources.yaml --stage dev=<(kustomize build dev) --stage prod=<(kustomize build prod)

  # Import what helm install has made
  stackbridge import --from-namespace shop --chart-repository https://charts.example.com`,
		Args: arguments(),
	}
	flags := cmd.Flags()
	tenantFlag(cmd, &f.Tenant)
	fileFlag(cmd, &f.paths)
	flags.StringSliceVar(&f.Namespaces, "from-namespace", nil, "import what deploys to this `namespace`; repeatable")
	flags.StringVarP(&f.selector, "selector", "l", "", "import only what has these labels, as in app=shop")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the `path` of the kubeconfig (default: as kubectl)")
	flags.StringVar(&f.context, "context", "", "the `name` of its context (default: the current one)")
	flags.StringArrayVar(&f.stages, "stage", nil, "the files of one stage, as `NAME=PATH`; repeatable, and each also gets those of -f")
	flags.StringVar(&f.namespace, "target-namespace", "", "the `namespace` of objects in files that name none")
	flags.StringVar(&f.Stack, "stack", "", "the `name` of the Stack (default: what the namespaces have in common)")
	flags.StringVar(&f.Cluster, "cluster", "", "the `name` of the Environments' Cluster (default: local)")
	flags.StringArrayVar(&f.repositories, "chart-repository", nil, "where helm install had its charts from, as `[CHART=]URL`; repeatable")
	flags.BoolVar(&f.InsecureRegistry, "insecure-registry", false, "reach those with oci:// over plain HTTP")
	flags.StringSliceVar(&f.Trusted, "trust-parent", nil,
		"a Kustomization, as `NAMESPACE/NAME`, that puts no secret values into what is imported; repeatable")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := f.parse(); err != nil {
			return err
		}
		inputs, err := c.importInputs(cmd.Context(), &f)
		if err != nil {
			return err
		}
		result, problems := importer.Import(f.Options, inputs...)
		if err := writeStream(c.out, result.Documents); err != nil {
			return err
		}
		sayNotes(c.err, "Not carried", result.NotCarried)
		sayNotes(c.err, "Warnings", result.Warnings)
		switch {
		case len(problems) > 0:
			return badInput("%w", problems)
		case len(result.Documents) > 0:
			sayLeftToDo(c.err, &f, result)
			return nil
		case len(result.NotCarried) > 0:
			return badInput("nothing of what was found can be imported")
		}
		return badInput("no HelmRelease, Kustomization or Helm release was found; check the namespaces, the selector and the input")
	}
	return cmd
}

func (f *importFlags) offline() bool { return len(f.paths)+len(f.stages) > 0 }

func (f *importFlags) parse() (err error) {
	switch {
	case f.offline() && (f.kubeconfig != "" || f.context != "" || len(f.repositories) > 0):
		return badInput("--kubeconfig, --context and --chart-repository are for a cluster, and do not go with -f or --stage")
	case !f.offline() && f.namespace != "":
		return badInput("--target-namespace is for files; pick a cluster's namespace with --from-namespace")
	case !f.offline() && len(f.Namespaces) == 0 && f.selector == "":
		return badInput("say what to import: a cluster's objects with --from-namespace or -l, or files with -f or --stage")
	}
	for _, name := range append(strings.Fields(f.namespace), f.Namespaces...) {
		if err := checkNamespace(name); err != nil {
			return badInput("the namespace %w", err)
		}
	}
	for _, flag := range [][2]string{{"--stack", f.Stack}, {"--cluster", f.Cluster}} {
		if err := model.CheckName(flag[1]); flag[1] != "" && err != nil {
			return badInput("%s: %w", flag[0], err)
		}
	}
	if slices.ContainsFunc(f.Trusted, func(parent string) bool { return strings.Count(parent, "/") != 1 }) {
		return badInput("--trust-parent takes NAMESPACE/NAME")
	}
	if f.Labels, err = labels.Parse(f.selector); err != nil {
		return badInput("--selector: %w", err)
	}
	f.Repositories = map[string]string{}
	for _, repository := range f.repositories {
		chart, url, named := strings.Cut(repository, "=")
		if !named || strings.Contains(chart, "://") {
			chart = ""
			url = repository
		}
		if !strings.Contains(url, "://") || f.Repositories[chart] != "" {
			return badInput("--chart-repository takes one URL for all charts, and CHART=URL once for each exception; " +
				"a URL starts with https://, http:// or oci://")
		}
		f.Repositories[chart] = url
	}
	return nil
}
