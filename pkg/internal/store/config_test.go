package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestEachWayOfNamingADatabase(t *testing.T) {
	const password = " p@ss/w:rd%&+'\"\\ü\n"
	for _, c := range []struct {
		Config
		want string
	}{
		{Config{URL: "postgres://me:p%40ss@db:6432/app"}, `me "p@ss" db:6432 app stackbridge`},
		{Config{URL: "host=db user=me password=x dbname=app search_path=own"}, `me "x" db:5432 app own`},
		{Config{URL: "jdbc:postgresql://db/app?user=me@corp&password=a+b%2B%26&currentSchema=own"}, `me@corp "a b+&" db:5432 app own`},
		{Config{URL: "jdbc:postgresql://db?user=me@corp&password=x", Name: "app"}, `me@corp "x" db:5432 app stackbridge`},
		{Config{URL: "jdbc:postgresql://[::1]:6432/", Name: "app", User: "me", Password: "x"}, `me "x" ::1:6432 app stackbridge`},
		{
			Config{
				URL:  "jdbc:postgresql://db/a?user=b&password=c&currentSchema=d,e",
				Name: "app", User: "me", Password: password, Schema: "own",
			},
			fmt.Sprintf("me %q db:5432 app own", password),
		},
	} {
		config, schema, err := c.parse()
		if err != nil {
			t.Errorf("%s: %v", c.URL, err)
			continue
		}
		conn := config.ConnConfig
		if got := fmt.Sprintf("%s %q %s:%d %s %s", conn.User, conn.Password, conn.Host, conn.Port, conn.Database, schema); got != c.want {
			t.Errorf("%s gives %s, want %s", c.URL, got, c.want)
		}
	}
}

func TestJDBCParametersAreTranslated(t *testing.T) {
	for query, want := range map[string]string{
		"":                         "",
		"ssl":                      "sslmode=verify-full",
		"ssl=true":                 "sslmode=verify-full",
		"ssl=false":                "",
		"ssl=true&sslmode=require": "sslmode=require",
		"targetServerType=master":  "target_session_attrs=primary",

		"ApplicationName=a+b&connectTimeout=3&": "application_name=a%20b&connect_timeout=3",
	} {
		got, err := fromJDBC("jdbc:postgresql://one:5432,two/app?" + query)
		if want := "postgresql://one:5432,two/app?" + want; got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", query, got, err, want)
		}
	}
}

func TestABadURLIsExplainedWithoutItsPassword(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://me:hunter2%zz@127.0.0.1/db":                       "not valid",
		"postgres://me:x@hunter2@127.0.0.1/db":                        "percent-encode",
		"postgres://me:1/hunter2@127.0.0.1/db":                        "percent-encode",
		`"jdbc:postgresql://db/app?password=hunter2"`:                 "not valid",
		"db:5432/app?password=hunter2":                                "not valid",
		"port=x password = 'hunter2":                                  "not valid",
		"postgres://me:hunter2@db/app?sslrootcert=testdata/absent":    "testdata/absent",
		"jdbc:postgresql://db/app&password=hunter2":                   "not valid",
		"jdbc:postgresql://db/app?user=me?password=hunter2":           "not valid",
		"postgres://db/app?user=me%3Bpassword=hunter2":                "not valid",
		"jdbc:mysql://db/app?password=hunter2":                        "must start with jdbc:postgresql://",
		"jdbc:postgresql://me:x?hunter2@db/app":                       "percent-encode",
		"jdbc:postgresql://db/app?password=hunter2%":                  "percent-encode",
		"jdbc:postgresql://db/app?password=x&hunter2":                 "remove a parameter after the password",
		"jdbc:postgresql://db/app?socketTimeout=1&sslfactory=a.b":     "remove socketTimeout, sslfactory from",
		"jdbc:postgresql://db/app?currentSchema=a,b&password=hunter2": "several schemas",
	} {
		blamed, _ := errors.AsType[SettingError](Config{URL: url}.Check())
		if blamed.Setting != SettingURL || !strings.Contains(blamed.Error(), want) || strings.Contains(blamed.Error(), "hunter2") {
			t.Errorf("%s gives %v, want %q", url, blamed.error, want)
		}
	}
}
