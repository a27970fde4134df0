package service_test

import "testing"

func TestWindowsThatHavePassedAreRefusedOnlyWhenTheyAreNew(t *testing.T) {
	const passed = "windows: {allow: [{from: 2020-01-01, until: 2020-01-03}]}"
	f := setUp(t)
	f.apply(shop(v1)+env("prod", "windows: {allow: [{from: 2020-01-01, until: 9020-01-03}]}"), "prod:1+")
	f.refuse(env("prod", passed), "spec.windows: do not open in the next 10 years")
	f.refuse(env("other", passed), "spec.windows: do not open in the next 10 years")

	f.overwrite("prod", "9020", "2020")
	f.apply(env("prod", passed), "prod:1")
}
