package arm

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/internal/examplegang"
	"github.com/schedbench/schedbench/internal/examplepreemption"
	"github.com/schedbench/schedbench/perf/internal/nodenumber"
)

// Native is a compiled plugin that a program added to the harness.
type Native struct {
	Name string
	Twin string
	New  frameworkruntime.PluginFactory
}

// twin is the compiled form of a built-in guest that has no in-tree original.
type twin struct {
	factory frameworkruntime.PluginFactory
	traits  Traits
}

var twins = map[string]twin{
	nodenumber.Name:        {factory: nodenumber.New},
	examplegang.Name:       {factory: examplegang.New, traits: Traits{CanSort: true, MayWait: true}},
	examplepreemption.Name: {factory: examplepreemption.New, traits: Traits{Preempts: true}},
}

// Catalog is the compiled plugins of this binary: the in-tree ones,
// the twins of built-in guests, and those that a program added.
type Catalog struct {
	Added []Native
}

// InTree lists the scheduler's own plugins.
func InTree() []string { return slices.Sorted(maps.Keys(plugins.NewInTreeRegistry())) }

// Plugins lists the plugins that have a native arm.
func (c Catalog) Plugins() []string {
	names := slices.AppendSeq(InTree(), maps.Keys(twins))
	for _, n := range c.Added {
		if n.Twin == "" {
			names = append(names, n.Name)
		}
	}
	slices.Sort(names)
	return names
}

// ArmsOf lists the added plugins that are arms of the named plugin.
func (c Catalog) ArmsOf(plugin string) []string {
	var names []string
	for _, n := range c.Added {
		if n.Twin == plugin {
			names = append(names, n.Name)
		}
	}
	return names
}

// AddedNames lists the plugins that a program added.
func (c Catalog) AddedNames() []string {
	var names []string
	for _, n := range c.Added {
		names = append(names, n.Name)
	}
	return names
}

// IsOutOfTree reports whether the named plugin is compiled in, and not one of the scheduler's own.
func (c Catalog) IsOutOfTree(name string) bool { return twins[name].factory != nil || c.IsAdded(name) }

// IsAdded reports whether a program added a plugin of that name.
func (c Catalog) IsAdded(name string) bool {
	return slices.ContainsFunc(c.Added, func(n Native) bool { return n.Name == name })
}

// OutOfTree returns the factory of a part's compiled plugin, or nil if that is
// in the scheduler's own registry. The part's configuration, where it has one,
// takes the place of the arguments that the factory is called with.
func (c Catalog) OutOfTree(p Part) frameworkruntime.PluginFactory {
	factory := twins[p.Native].factory
	if i := slices.IndexFunc(c.Added, func(n Native) bool { return n.Name == p.Native }); i >= 0 {
		factory = c.Added[i].New
	}
	if factory == nil {
		return nil
	}
	return func(ctx context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		args, err := outOfTreeArgs(p.Native, p.Config, args)
		if err != nil {
			return nil, err
		}
		made, err := factory(ctx, args, handle)
		if err == nil && made.Name() != p.Native {
			err = fmt.Errorf("the plugin added as %s calls itself %s; add it under the name that its Name method returns", p.Native, made.Name())
		}
		return made, err
	}
}
