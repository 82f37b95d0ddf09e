# The programs that the tests and benchmarks profile. The Makefile at the top runs this.
PROGRAMS := $(BUILD)/programs
PROGRAM_SOURCES := tests/programs
# Those that the SDK can publish for. .NET 11 runs what was built for 10.
RUNTIMES := 8 9 10
RELEASE_11 := 11.0.0

# The SDK's tools are short-lived, so optimising them as they run does not pay.
export DOTNET_TieredPGO := 0
export DOTNET_TC_CallCountThreshold := 400
export DOTNET_gcServer := 0

sources_of = $(wildcard $(PROGRAM_SOURCES)/$(1)/*.cs*) $(PROGRAM_SOURCES)/Directory.Build.props

INTERMEDIATE = $(notdir $(@D))
# $(call publish,PROJECT,OPTIONS[,CONFIGURATION]) into the target's folder.
publish = dotnet publish $(PROGRAM_SOURCES)/$(1) -c $(or $(3),Release) -v quiet -nodeReuse:false \
	--artifacts-path $(PROGRAMS)/obj/$(INTERMEDIATE) -o $(@D) $(2) && touch $@
# One build of each project is enough for the analyzers.
ANALYZED := portable service debuggee-release10
on_runtime = -f net$(1).0 -p:TargetFrameworks=net$(1).0 \
	$(if $(filter $(ANALYZED),$(notdir $(@D))),,-p:RunAnalyzers=false)
SELF_CONTAINED := -r linux-x64 --self-contained
PRECOMPILED := $(SELF_CONTAINED) -p:PublishReadyToRun=true -p:DebugType=embedded
# Trimmed only because compiling the whole framework takes minutes.
COMPOSITE := -p:PublishReadyToRunComposite=true -p:PublishTrimmed=true -p:TrimMode=partial \
	-p:SuppressTrimAnalysisWarnings=true

# Between them, the bundles hold each way of storing ReadyToRun code in one file.
BUNDLE_8 := -p:PublishReadyToRunComposite=false
BUNDLE_9 := $(COMPOSITE) -p:EnableCompressionInSingleFile=true
BUNDLE_10 := $(COMPOSITE)

$(PROGRAMS)/runtime11/dotnet: scripts/install-runtime
	$< $(RELEASE_11) $(abspath $(@D))

# The release that the SDK chose for the self-contained programs.
$(PROGRAMS)/runtime%/dotnet: scripts/install-runtime | $(PROGRAMS)/net%/Workloads
	$< $$(sed -n 's/.*"version": "\(.*\)"/\1/p' $|.runtimeconfig.json) $(abspath $(@D))

# A copy of a self-contained program for .NET 10, with .NET 11's files in place of its own.
define move_to_11
	rm -rf $(@D) && cp -r $(<D) $(@D) && rm $(@D)/*.deps.json
	cp $(PROGRAMS)/runtime11/shared/Microsoft.NETCore.App/*/*.so \
		$(PROGRAMS)/runtime11/shared/Microsoft.NETCore.App/*/*.dll \
		$(PROGRAMS)/runtime11/host/fxr/*/* $(@D)
	sed -i 's/"version": "10[^"]*"/"version": "$(RELEASE_11)"/' $(@D)/*.runtimeconfig.json
endef

$(PROGRAMS)/net11/Workloads: $(PROGRAMS)/net10/Workloads $(PROGRAMS)/runtime11/dotnet
	$(move_to_11)

$(PROGRAMS)/debuggee-debug11/Debuggee $(PROGRAMS)/debuggee-release11/Debuggee: \
		$(PROGRAMS)/%11/Debuggee: $(PROGRAMS)/%10/Debuggee $(PROGRAMS)/runtime11/dotnet
	$(move_to_11)

$(PROGRAMS)/service11/Service: $(PROGRAMS)/service10/Service $(PROGRAMS)/runtime11/dotnet
	$(move_to_11)
	cp $(PROGRAMS)/runtime11/shared/Microsoft.AspNetCore.App/*/*.dll $(@D)

$(PROGRAMS)/portable/Workloads.dll: $(call sources_of,Workloads)
	$(call publish,Workloads,$(call on_runtime,10))

$(PROGRAMS)/debug/Workloads.dll: $(call sources_of,Workloads)
	$(call publish,Workloads,$(call on_runtime,10),Debug)

$(PROGRAMS)/net%/Workloads: $(call sources_of,Workloads)
	$(call publish,Workloads,$(call on_runtime,$*) $(SELF_CONTAINED))

$(PROGRAMS)/bundle%/Workloads: $(call sources_of,Workloads)
	$(call publish,Workloads,$(call on_runtime,$*) $(PRECOMPILED) -p:PublishSingleFile=true $(BUNDLE_$*))

# The image that was compiled for a bundle, as a file of its own.
$(PROGRAMS)/composite/Workloads: private INTERMEDIATE = bundle9
$(PROGRAMS)/composite/Workloads: $(PROGRAMS)/bundle9/Workloads
	$(call publish,Workloads,$(call on_runtime,9) $(PRECOMPILED) $(COMPOSITE))

$(PROGRAMS)/debuggee-debug%/Debuggee: $(call sources_of,Debuggee)
	$(call publish,Debuggee,$(call on_runtime,$*) $(SELF_CONTAINED),Debug)

$(PROGRAMS)/debuggee-release%/Debuggee: $(call sources_of,Debuggee)
	$(call publish,Debuggee,$(call on_runtime,$*) $(SELF_CONTAINED))

$(PROGRAMS)/service/Service.dll: $(call sources_of,Service)
	$(call publish,Service,$(call on_runtime,10))

$(PROGRAMS)/service%/Service: $(call sources_of,Service)
	$(call publish,Service,$(call on_runtime,$*) $(SELF_CONTAINED))

$(PROGRAMS)/store/Store.dll: $(call sources_of,Store) $(wildcard $(PROGRAM_SOURCES)/Store/*/*.*) \
		$(PROGRAM_SOURCES)/Service/TelemetrySwitch.cs
	$(call publish,Store)

$(PROGRAMS)/oracle/HeapOracle.dll: $(call sources_of,HeapOracle)
	$(call publish,HeapOracle)

$(PROGRAMS)/trace-oracle/TraceOracle.dll: $(call sources_of,TraceOracle)
	$(call publish,TraceOracle)

$(PROGRAMS)/files/Plugin.dll: $(call sources_of,Plugin)
	$(call publish,Plugin)

NATIVE_FLAGS := -D_GNU_SOURCE -O2 -fomit-frame-pointer -shared -fPIC -Wall -Wextra -Werror

$(PROGRAMS)/files/libworkloads.so: $(PROGRAM_SOURCES)/native/workloads.c
	mkdir -p $(@D) && $(CC) $(NATIVE_FLAGS) -o $@ $< -pthread -ldl

$(PROGRAMS)/files/libtransient_%.so: $(PROGRAM_SOURCES)/native/transient.c
	mkdir -p $(@D) && $(CC) $(NATIVE_FLAGS) -DWORK=transient_$* -o $@ $<

# One binds its imports at their first calls. The other does so as it loads, and then protects them.
$(PROGRAMS)/files/liballocating_%.so: $(PROGRAM_SOURCES)/native/allocating.c
	mkdir -p $(@D) && $(CC) $(NATIVE_FLAGS) -Wl,-z,relro,-z,$* -o $@ $< -pthread -lstdc++

$(PROGRAMS)/files/forbid_calls: $(PROGRAM_SOURCES)/native/forbid_calls.c
	mkdir -p $(@D) && $(CC) -O2 -Wall -Wextra -Werror -o $@ $<

$(PROGRAMS)/files/libother_profiler.so: $(PROGRAM_SOURCES)/native/other_profiler.c
	mkdir -p $(@D) && $(CC) $(NATIVE_FLAGS) -Iinclude -o $@ $<

$(PROGRAMS)/files/libnever_raised.so: $(PROGRAM_SOURCES)/native/never_raised.c
	mkdir -p $(@D) && $(CC) $(NATIVE_FLAGS) -Iinclude -Isrc -o $@ $< -pthread -ldl

$(PROGRAMS)/files/liblate_helper.so: $(PROGRAM_SOURCES)/native/late_helper.c
	mkdir -p $(@D) && $(CC) $(NATIVE_FLAGS) -o $@ $< -pthread -ldl

$(PROGRAMS)/files/libscarce_memory.so: $(PROGRAM_SOURCES)/native/scarce_memory.c
	mkdir -p $(@D) && $(CC) $(NATIVE_FLAGS) -Isrc -o $@ $<

.PHONY: for-bench for-soak for-tests
for-soak: for-tests $(patsubst %,$(PROGRAMS)/service%/Service,$(RUNTIMES) 11)
for-bench: $(addprefix $(PROGRAMS)/,portable/Workloads.dll service/Service.dll store/Store.dll \
	files/libworkloads.so files/liballocating_lazy.so)
for-tests: for-bench $(addprefix $(PROGRAMS)/,$(RUNTIMES:%=bundle%/Workloads) \
	$(foreach runtime,$(RUNTIMES) 11,net$(runtime)/Workloads runtime$(runtime)/dotnet) \
	composite/Workloads debug/Workloads.dll store/Store.dll \
	$(foreach runtime,8 10 11,debuggee-debug$(runtime)/Debuggee debuggee-release$(runtime)/Debuggee) \
	oracle/HeapOracle.dll trace-oracle/TraceOracle.dll files/Plugin.dll \
	files/libtransient_a.so files/libtransient_b.so files/forbid_calls \
	files/libother_profiler.so files/libnever_raised.so files/libscarce_memory.so \
	files/liblate_helper.so files/liballocating_now.so)
