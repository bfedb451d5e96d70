<!-- The arena's merchant. Edit and save this while the server runs. It starts again when it ends. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Merchant">
    <Sequence name="trade">
      <Label value="wait for a customer">
        <WaitUntilSuccess name="wait for a customer">
          <HasCustomer name="has a customer" coins="3"/>
        </WaitUntilSuccess>
      </Label>
      <Fallback>
        <Sequence name="sell">
          <Label value="order a potion">
            <Timeout msec="10000">
              <SellPotion name="order a potion" price="3"/>
            </Timeout>
          </Label>
          <Label value="say thanks">
            <Sleep name="say thanks" msec="2000"/>
          </Label>
        </Sequence>
        <Label value="apologise">
          <Sleep name="apologise" msec="2000"/>
        </Label>
      </Fallback>
    </Sequence>
  </BehaviorTree>

  <TreeNodesModel>
    <Condition ID="HasCustomer">
      <input_port name="coins" type="unsigned int">How many a player at the stall must have</input_port>
    </Condition>
    <Action ID="SellPotion">
      <input_port name="price" type="unsigned int">In coins, which are given back if it is stopped</input_port>
    </Action>
    <Decorator ID="Label">
      <input_port name="value" type="std::string">What players are shown while the child runs</input_port>
    </Decorator>
  </TreeNodesModel>
</root>
