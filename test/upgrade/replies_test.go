package upgrade_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// replies maps a command's arguments to the JSON that it printed.
type replies map[string]any

// readAll reads all that is stored, through the released server.
func (in *installation) readAll() replies {
	in.Helper()
	var events struct{ Items []struct{ ID int } }
	harness.Check(in, json.Unmarshal([]byte(in.released("events", "-A", "-o", "json").Exits(harness.Done).Stdout()), &events))
	commands := []string{
		"get clusters", "get stacks", "get stack silo", "get stack silo --version 1", "token list", "rollout list",
		fmt.Sprint("events -A --limit 1000 --before ", events.Items[0].ID+1),
	}
	for _, s := range in.sites {
		commands = append(commands, "get cluster "+s.shop.Spec["cluster"], "secret list "+s.shop.Name)
		for _, env := range []*harness.Env{s.shop, s.undone, s.legacy} {
			commands = append(commands, "get stack "+env.Name)
		}
		for _, env := range []*harness.Env{s.shop, s.undone, s.silos[0]} {
			commands = append(commands, "diff "+env.Name+" --revisions 1..2")
		}
	}
	for _, env := range in.all() {
		commands = append(commands, "get environment "+env.Name, "status "+env.Name, "history "+env.Name)
	}
	stored := replies{}
	for _, command := range commands {
		stored[command] = in.read(sandbox.Released, command)
	}
	return stored
}

func (in *installation) read(program, command string) (reply any) {
	in.Helper()
	output := in.admin.Start(program, append(strings.Fields(command), "-o", "json")...).Exits(harness.Done).Stdout()
	harness.Check(in, json.Unmarshal([]byte(output), &reply))
	return reply
}

// checkReplies fails the test unless both command lines get all that the released server gave.
func (in *installation) checkReplies(stored replies) {
	in.Helper()
	for _, command := range slices.Sorted(maps.Keys(stored)) {
		for _, program := range []string{"stackbridge", sandbox.Released} {
			for _, loss := range losses("", stored[command], in.read(program, command)) {
				in.Errorf("%s %s: %s", program, command, loss)
			}
		}
	}
}

// revisions counts those of each environment.
func (in *installation) revisions() map[string]int {
	counts := map[string]int{}
	for _, env := range in.all() {
		counts[env.Name] = len(env.History())
	}
	return counts
}

// passing are the fields that differ from one reply to the next.
var passing = []string{"observedAt", "cursor"}

// losses says where is differs from was. An object may have gained fields.
func losses(path string, was, is any) (found []string) {
	switch was := was.(type) {
	case map[string]any:
		fields, ok := is.(map[string]any)
		if !ok {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(was)) {
			if value, ok := fields[key]; !ok {
				found = append(found, fmt.Sprintf("%s.%s was %v, and is missing", path, key, was[key]))
			} else if !slices.Contains(passing, key) {
				found = append(found, losses(path+"."+key, was[key], value)...)
			}
		}
		return found
	case []any:
		items, ok := is.([]any)
		if !ok || len(items) != len(was) {
			break
		}
		for i := range was {
			found = append(found, losses(fmt.Sprintf("%s[%d]", path, i), was[i], items[i])...)
		}
		return found
	default:
		if was == is {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %v, and is %v", path, was, is)}
}
