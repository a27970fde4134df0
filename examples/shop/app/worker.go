package main

import (
	"context"
	"log"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

func runWorker(ctx context.Context) error {
	db, err := openDatabase(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	var totals cache
	for {
		// A round that has begun is finished.
		if err := ship(context.WithoutCancel(ctx), db, &totals); err != nil {
			log.Print("shipping: ", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}

// ship marks the waiting orders as shipped, and puts the new total in the cache.
func ship(ctx context.Context, db *pgxpool.Pool, totals *cache) error {
	shipped, err := db.Exec(ctx, `UPDATE orders SET shipped_by = $1 WHERE shipped_by IS NULL`, "worker "+version)
	if err != nil {
		return err
	}
	if shipped.RowsAffected() > 0 {
		log.Print("orders shipped: ", shipped.RowsAffected())
	}
	var total int
	if err := db.QueryRow(ctx, `SELECT count(shipped_by) FROM orders`).Scan(&total); err != nil {
		return err
	}
	_, err = totals.ask("SET", shippedKey, strconv.Itoa(total))
	return err
}
