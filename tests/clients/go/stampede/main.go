// The Go app of scripts/stampedes, whose protocol is in scripts/crowds/app.py.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"cachesrv"

	"github.com/redis/go-redis/v9"
)

const ttl = 10 * time.Minute

type loader = func(context.Context) (*string, error)

var (
	client  = redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + os.Getenv("REDIS_PORT")})
	leases  = cachesrv.New(client, cachesrv.Options{})
	queries sync.Map
)

func get(ctx context.Context, form, key string, load loader) (*string, error) {
	if form == "adapter" {
		return cachesrv.GetOrLoad(ctx, leases, key, ttl, load)
	}
	cached, err := client.Get(ctx, key).Result()
	if !errors.Is(err, redis.Nil) {
		return &cached, err
	}
	row, err := load(ctx)
	if row != nil {
		err = client.Set(ctx, key, *row, ttl).Err()
	}
	return row, err
}

func query(request string) (*string, error) {
	answer := make(chan string, 1)
	queries.Store(request, answer)
	fmt.Println("load", request)
	switch row := <-answer; row {
	case "error":
		return nil, errors.New("the database is down")
	case "none":
		return nil, nil
	default:
		return &row, nil
	}
}

func serve(request, form, id string) {
	fmt.Println("began", request)
	row, err := get(context.Background(), form, "product:"+id, func(context.Context) (*string, error) {
		return query(request)
	})
	switch {
	case err != nil:
		fmt.Println("done", request, "error", err)
	case row == nil:
		fmt.Println("done", request, "none")
	default:
		fmt.Println("done", request, *row)
	}
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if words := strings.Fields(lines.Text()); words[0] == "get" {
			go serve(words[1], words[2], words[3])
		} else {
			answer, _ := queries.LoadAndDelete(words[1])
			answer.(chan string) <- words[2]
		}
	}
}
