package node

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
)

const provisionerName = "sandbox.stackbridge.dev/host-path"

type provisioner struct {
	kubernetes.Interface
	dir string
}

// Provision serves a real node: it adds the default storage class "standard", whose volumes are folders in dir, until stop is called.
func Provision(ctx context.Context, client kubernetes.Interface, dir, logPath string) (stop func(), err error) {
	class := &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name: "standard", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
		},
		Provisioner: provisionerName,
	}
	_, err = client.StorageV1().StorageClasses().Create(ctx, class, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	p := provisioner{client, dir}
	return run(logPath, func(ctx context.Context, logger *log.Logger) {
		watch(ctx, logger, coreinformers.NewPersistentVolumeClaimInformer(client, "", 0, nil), p.provide)
	}, func(ctx context.Context, logger *log.Logger) {
		watch(ctx, logger, coreinformers.NewPersistentVolumeInformer(client, 0, nil), p.reclaim)
	})
}

func (p provisioner) provide(ctx context.Context, claim *corev1.PersistentVolumeClaim, _ time.Duration) (time.Duration, error) {
	// Kubernetes sets the annotation once it has found no volume for the claim.
	if claim.Spec.VolumeName != "" || claim.Annotations["volume.kubernetes.io/storage-provisioner"] != provisionerName {
		return 0, nil
	}
	name := "pvc-" + string(claim.UID)
	path := filepath.Join(p.dir, name)
	// The kubelet does not apply fsGroup to a hostPath volume.
	if err := errors.Join(os.MkdirAll(path, 0o755), os.Chmod(path, 0o777)); err != nil {
		return 0, err
	}
	_, err := p.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": provisionerName}},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource:        corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path}},
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			Capacity:                      claim.Spec.Resources.Requests,
			AccessModes:                   claim.Spec.AccessModes,
			StorageClassName:              *claim.Spec.StorageClassName,
			ClaimRef:                      &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
		},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return 0, nil
	}
	return 0, err
}

func (p provisioner) reclaim(ctx context.Context, volume *corev1.PersistentVolume, _ time.Duration) (time.Duration, error) {
	if volume.Status.Phase != corev1.VolumeReleased || volume.Annotations["pv.kubernetes.io/provisioned-by"] != provisionerName ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return 0, nil
	}
	if err := os.RemoveAll(filepath.Join(p.dir, volume.Name)); err != nil {
		return 0, err
	}
	return 0, p.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{})
}
