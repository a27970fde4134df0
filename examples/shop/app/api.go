package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// shippedKey is the cache's count of shipped orders, which the worker keeps.
const shippedKey = "shipped"

type catalog struct {
	Version  string    `json:"version"`
	Products []product `json:"products"`
	Shipped  int       `json:"shipped"`
}

type product struct {
	Name   string `json:"name"`
	Cents  int    `json:"cents"`
	Origin string `json:"origin,omitempty"`
}

type order struct {
	Version   string `json:"version"`
	ID        int64  `json:"id"`
	Product   string `json:"product"`
	ShippedBy string `json:"shippedBy,omitempty"`
}

type api struct {
	db    *pgxpool.Pool
	cache *cache
}

func runAPI(ctx context.Context) error {
	db, err := openDatabase(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	a := api{db: db, cache: &cache{}}
	routes := http.NewServeMux()
	routes.Handle("GET /catalog", handler(a.showCatalog))
	routes.Handle("POST /orders", handler(a.placeOrder))
	routes.Handle("GET /orders/{id}", handler(a.showOrder))
	// A Pod gets requests only once it can answer them.
	routes.Handle("GET /healthz", handler(a.showCatalog))
	return serve(ctx, ":8080", routes)
}

func (a api) showCatalog(w http.ResponseWriter, r *http.Request) error {
	query := `SELECT name, cents FROM products ORDER BY name`
	if version >= "1.1" {
		query = `SELECT name, cents, origin FROM products ORDER BY name`
	}
	rows, _ := a.db.Query(r.Context(), query) // the rows carry the error
	products, err := pgx.CollectRows(rows, pgx.RowToStructByNameLax[product])
	if err != nil {
		return err
	}
	count, err := a.cache.ask("GET", shippedKey)
	if err != nil {
		return err
	}
	shipped, _ := strconv.Atoi(count) // an empty cache has none
	return json.NewEncoder(w).Encode(catalog{Version: version, Products: products, Shipped: shipped})
}

func (a api) placeOrder(w http.ResponseWriter, r *http.Request) error {
	return a.answer(w, r, `INSERT INTO orders (product) SELECT name FROM products WHERE name = $1 RETURNING id, product, ''`,
		r.FormValue("product"))
}

func (a api) showOrder(w http.ResponseWriter, r *http.Request) error {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64) // no order has the id 0
	return a.answer(w, r, `SELECT id, product, coalesce(shipped_by, '') FROM orders WHERE id = $1`, id)
}

// answer replies with the order that the statement returns.
func (a api) answer(w http.ResponseWriter, r *http.Request, statement string, argument any) error {
	o := order{Version: version}
	err := a.db.QueryRow(r.Context(), statement, argument).Scan(&o.ID, &o.Product, &o.ShippedBy)
	if errors.Is(err, pgx.ErrNoRows) {
		http.NotFound(w, r)
		return nil
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(o)
}
