// Command shop is each of the shop's services: shop web, shop api, shop worker and shop migrate.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"
)

// version is the image's tag. The linker sets it: -ldflags=-X=main.version=1.1.
var version = "1.0"

func main() {
	roles := map[string]func(context.Context) error{"web": runWeb, "api": runAPI, "worker": runWorker, "migrate": migrate}
	if len(os.Args) != 2 || roles[os.Args[1]] == nil {
		log.Fatal("usage: shop web|api|worker|migrate")
	}
	log.Printf("%s %s starts", os.Args[1], version)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := roles[os.Args[1]](ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
