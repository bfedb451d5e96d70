<!-- The arena's boss. Edit and save this while the server runs, even in mid-fight. -->
<root BTCPP_format="4" main_tree_to_execute="Boss">
  <BehaviorTree ID="Boss">
    <Race>
      <Forever>
        <TakeHits name="take hits" vulnerable="{is_fighting}"/>
      </Forever>

      <States name="life" every_msec="100">
        <!-- It is the first state, so a tree that starts again after an edit or an error resets too. -->
        <State name="reset">
          <Sequence>
            <Script code="is_fighting := false"/>
            <Dismiss/>
            <Label value="walk home">
              <WalkHome speed="220"/>
            </Label>
            <Heal full_health="60"/>
          </Sequence>
        </State>
        <Transition from="reset" to="asleep" outcome="SUCCESS"/>

        <State name="asleep">
          <Label value="sleep">
            <WaitUntilStopped name="sleep"/>
          </Label>
        </State>
        <TransitionWhen from="asleep" to="fight">
          <Inverter>
            <LairIsEmpty/>
          </Inverter>
        </TransitionWhen>

        <State name="fight">
          <!-- Each pull begins with every cooldown ready, and nothing summoned yet. -->
          <FreshMemory>
            <Sequence>
              <Script code="is_fighting := true"/>
              <SubTree ID="Phases" _autoremap="true"/>
            </Sequence>
          </FreshMemory>
        </State>
        <Transition from="fight" to="dead" outcome="SUCCESS"/>
        <TransitionWhen from="fight" to="reset">
          <Fallback>
            <LairIsEmpty/>
            <IsOutOfLair/>
          </Fallback>
        </TransitionWhen>

        <State name="dead">
          <Sequence>
            <Dismiss/>
            <Label value="dead">
              <Sleep name="lie dead" msec="20000"/>
            </Label>
          </Sequence>
        </State>
        <Transition from="dead" to="reset" outcome="SUCCESS"/>
      </States>
    </Race>
  </BehaviorTree>

  <!-- Each phase leads only to the next, and finishes its opening first, however hard the boss is hit.
       An opening must fit in the 5 s that a state is given to stop. -->
  <BehaviorTree ID="Phases">
    <States name="phases">
      <State name="brawl">
        <Phase value="Brawl">
          <Forever>
            <Fallback>
              <SubTree ID="Ability" name="slam" label="slam" range="140" wind_up="1300" radius="80" damage="3" cooldown="6000"/>
              <SubTree ID="Ability" name="swipe" label="swipe" range="70" wind_up="700" radius="40" damage="1" cooldown="2000"/>
              <SubTree ID="Approach" speed="80"/>
            </Fallback>
          </Forever>
        </Phase>
      </State>
      <Transition from="brawl" to="swarm" if="health * 3 &lt;= full_health * 2"/>

      <State name="swarm">
        <Phase value="Swarm">
          <Forever>
            <Fallback>
              <RunOnce then_skip="true">
                <Uninterruptible>
                  <Sequence name="call for help">
                    <Label value="call for help">
                      <Sleep msec="1000"/>
                    </Label>
                    <Summon count="3"/>
                  </Sequence>
                </Uninterruptible>
              </RunOnce>
              <SubTree ID="Ability" name="boulder" label="boulder" range="400" wind_up="1200" radius="60" damage="2" cooldown="4000"/>
              <SubTree ID="Ability" name="kick" label="kick" range="70" wind_up="700" radius="40" damage="1" cooldown="2000"/>
              <SubTree ID="Approach" speed="80"/>
            </Fallback>
          </Forever>
        </Phase>
      </State>
      <Transition from="swarm" to="frenzy" if="health * 3 &lt;= full_health"/>

      <State name="frenzy">
        <Phase value="Frenzy">
          <Sequence>
            <Uninterruptible>
              <Label value="roar">
                <Sleep name="roar" msec="1000"/>
              </Label>
            </Uninterruptible>
            <Forever>
              <Fallback>
                <SubTree ID="Ability" name="quake" label="quake" range="140" wind_up="1500" radius="125" damage="5" cooldown="7000"/>
                <SubTree ID="Ability" name="maul" label="maul" range="70" wind_up="500" radius="40" damage="2" cooldown="1200"/>
                <SubTree ID="Approach" speed="130"/>
              </Fallback>
            </Forever>
          </Sequence>
        </Phase>
      </State>
      <Transition from="frenzy" to="slain" if="health == 0"/>

      <State name="slain">
        <AlwaysSuccess/>
      </State>
    </States>
  </BehaviorTree>

  <!-- Every ability. Each call has a cooldown of its own. Times are in milliseconds.
       No two calls may have the same name. -->
  <BehaviorTree ID="Ability">
    <Sequence>
      <FindTarget range="{range}" target="{target}"/>
      <Cooldown msec="{cooldown}" fail_while_cooling="true">
        <Blow label="{label}" at="{target}" wind_up_msec="{wind_up}" radius="{radius}" damage="{damage}"/>
      </Cooldown>
    </Sequence>
  </BehaviorTree>

  <!-- A few steps, after which the abilities are tried again. -->
  <BehaviorTree ID="Approach">
    <Label value="chase">
      <Timeout msec="200">
        <Chase speed="{speed}"/>
      </Timeout>
    </Label>
  </BehaviorTree>

  <TreeNodesModel>
    <SubTree ID="Ability">
      <input_port name="label" type="std::string">What players are shown during the wind-up</input_port>
      <input_port name="range" type="float">How near a player must be, in pixels</input_port>
      <input_port name="wind_up" type="unsigned int">How long players have to get clear</input_port>
      <input_port name="radius" type="float">Of the area, which is around where the player stood</input_port>
      <input_port name="damage" type="unsigned int">A player has 16 health</input_port>
      <input_port name="cooldown" type="unsigned int">From the start of one wind-up to the next</input_port>
    </SubTree>
    <Condition ID="LairIsEmpty"/>
    <Condition ID="IsOutOfLair"/>
    <Condition ID="FindTarget">
      <input_port name="range" type="float">In pixels</input_port>
      <output_port name="target">Where the nearest player is</output_port>
    </Condition>
    <Action ID="TakeHits">
      <input_port name="vulnerable" type="bool">Whether they cost health and earn coins</input_port>
    </Action>
    <Action ID="Heal">
      <input_port name="full_health" type="unsigned int">In hits. It sets the keys health and full_health</input_port>
    </Action>
    <Action ID="Chase">
      <input_port name="speed" type="float">In pixels a second. A player's is 190</input_port>
    </Action>
    <Action ID="WalkHome">
      <input_port name="speed" type="float">In pixels a second</input_port>
    </Action>
    <Action ID="Blow">
      <input_port name="label" type="std::string"/>
      <input_port name="at"/>
      <input_port name="wind_up_msec" type="unsigned int"/>
      <input_port name="radius" type="float"/>
      <input_port name="damage" type="unsigned int"/>
    </Action>
    <Action ID="Summon">
      <input_port name="count" type="unsigned int">How many minions, up to 255</input_port>
    </Action>
    <Action ID="Dismiss"/>
    <Decorator ID="Label">
      <input_port name="value" type="std::string">What players are shown while the child runs</input_port>
    </Decorator>
    <Decorator ID="Phase">
      <input_port name="value" type="std::string">The phase that players are shown while the child runs</input_port>
    </Decorator>
  </TreeNodesModel>
</root>
