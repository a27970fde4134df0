// Package externalsecrets stands in for External Secrets Operator. It copies the listed keys
// from moto's Parameter Store into a Secret, and reports as that operator does.
package externalsecrets

import (
	"context"
	"errors"
	"log"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

var (
	api             = schema.GroupVersion{Group: "external-secrets.io", Version: "v1"}
	externalSecrets = api.WithResource("externalsecrets")
	clusterStores   = api.WithResource("clustersecretstores")
)

type operator struct {
	core     kubernetes.Interface
	custom   dynamic.Interface
	events   record.EventRecorder
	endpoint string
}

// Start runs the stand-in against the moto at that URL, until stop is called.
func Start(config *rest.Config, endpoint, logPath string) (stop func(), err error) {
	core, coreErr := kubernetes.NewForConfig(config)
	custom, customErr := dynamic.NewForConfig(config)
	if err := errors.Join(coreErr, customErr); err != nil {
		return nil, err
	}
	file, err := proc.OpenLog(logPath)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	events := record.NewBroadcaster(record.WithContext(ctx))
	events.StartRecordingToSink(&coreclient.EventSinkImpl{Interface: core.CoreV1().Events("")})
	o := operator{core, custom, events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "external-secrets"}), endpoint}
	var running sync.WaitGroup
	running.Go(func() { o.run(ctx, log.New(file, "", log.LstdFlags|log.Lmicroseconds)) })
	return func() {
		cancel()
		running.Wait()
		_ = file.Close()
	}, nil
}

func (o operator) run(ctx context.Context, logger *log.Logger) {
	// The real operator's backoff, so that no test relies on a quicker retry.
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](time.Second, 7*time.Minute)
	queue := workqueue.NewTypedRateLimitingQueue(backoff)
	context.AfterFunc(ctx, queue.ShutDown)

	sources := dynamicinformer.NewFilteredDynamicInformer(o.custom, externalSecrets, "", 0,
		cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}, nil).Informer()
	watch(ctx, sources, queue.Add)
	targets := coreinformers.NewFilteredSecretInformer(o.core, "", 0, nil, func(list *metav1.ListOptions) {
		list.LabelSelector = managedLabel
	})
	watch(ctx, targets, func(secret cache.ObjectName) {
		neighbours, _ := sources.GetIndexer().ByIndex(cache.NamespaceIndex, secret.Namespace) // the index exists
		for _, source := range neighbours {
			queue.Add(cache.MetaObjectToName(source.(metav1.Object)))
		}
	})

	for {
		name, ended := queue.Get()
		if ended {
			return
		}
		if wait, err := o.reconcile(ctx, name); err != nil {
			logger.Printf("%s: %v", name, err)
			queue.AddRateLimited(name)
		} else {
			queue.Forget(name)
			if wait > 0 {
				queue.AddAfter(name, wait)
			}
		}
		queue.Done(name)
	}
}

// watch reports each object that comes, changes or goes, until the context ends.
func watch(ctx context.Context, informer cache.SharedIndexInformer, changed func(cache.ObjectName)) {
	report := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			changed(name)
		}
	}
	// Registering fails only on an informer that has been stopped.
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    report,
		UpdateFunc: func(_, object any) { report(object) },
		DeleteFunc: report,
	})
	go informer.RunWithContext(ctx)
}
