package cli

import "github.com/spf13/cobra"

func (c *console) versionsCommand() *cobra.Command { return &cobra.Command{Use: "versions STACK"} }
